# A very small model on this machine, served by llama.cpp. docs/llm.md has the commands.
game: poker
hands: 100
seed: 1
agents:
  - type: llm
    model: small
    base_url: http://127.0.0.1:8080/v1
    concurrency: 1
    params:
      max_tokens: 16
      # It is too small to follow the prompt, so llama.cpp holds it to the form of a reply.
      grammar: 'root ::= "Action: " ("fold" | "check" | "call" | "raise " [1-9] [0-9]? "00")'
  - tight-aggressive
