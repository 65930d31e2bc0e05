"""Any game as a Gymnasium, Stable-Baselines3 or PettingZoo environment."""
