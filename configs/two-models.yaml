# Two language models, each in turn heads-up against a built-in, on the same cards.
# Put in your own servers and models. `gelt check` then makes one call to each, and forecasts the
# run's calls, cost and intervals. `gelt agents` lists every key, under llm.
game: poker
format: gauntlet
luck: rollouts        # scores decisions and not cards, which takes far fewer calls
hands: 4800           # in all: give each model 2,400
seed: 1
challengers:
  - type: llm
    model: first-model
    base_url: http://localhost:8080/v1      # llama.cpp. Ollama's port is 11434, and vLLM's 8000
    max_calls: 7000
  - type: llm
    model: second-model
    base_url: http://localhost:8080/v1
    max_calls: 7000
    # For a hosted model:
    # api_key_env: MY_API_KEY               # the variable that holds the key
    # price: {input: 0.5, output: 1.5}      # for a million tokens
    # max_cost: 10
    # params: {max_completion_tokens: 4000} # with a limit, max_cost is never passed
agents: [tight-aggressive]    # champion is stronger, and gives wider intervals for the same calls
