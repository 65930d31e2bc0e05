# Two language models, each in turn heads-up against the champion, on the same cards.
# Put in your own servers, models and prices, and try `gelt check` first. See docs/llm.md.
game: poker
format: gauntlet
luck: rollouts
hands: 4000
seed: 1
stop: {precision: 20}
challengers:
  - type: llm
    model: first-model
    base_url: http://localhost:8080/v1
    max_calls: 5000
  - type: llm
    model: second-model
    base_url: http://localhost:8081/v1
    max_calls: 5000
    # api_key_env: MY_API_KEY
    # price: {input: 0.5, output: 1.5}
    # max_cost: 10
agents: [champion]
