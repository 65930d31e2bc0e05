"""What each way of removing luck saves: `python -m benchmarks.luck`."""

import time

import tournaments

CONFIGS = {"poker6": 3_000_000, "poker-heads-up": 3_000_000, "dreidel6": 300_000}


def effort(config, luck, episodes):
    """The episodes and the CPU seconds that it takes to bring the summed variance down to 1."""
    tournaments.run(config, luck=luck, episodes=60, workers=1)
    began = time.process_time()
    result = tournaments.run(config, luck=luck, episodes=episodes, workers=1)
    seconds = time.process_time() - began
    variance = sum(((row.high - row.score) / 1.96) ** 2 for row in result.standings)
    return variance * result.episodes, variance * seconds


def main():
    print("| config | `luck` | times fewer episodes | µs an episode | times less CPU |")
    print("|---|---|---|---|---|")
    for config, episodes in CONFIGS.items():
        efforts = {
            luck: effort(config, luck, episodes) for luck in ("none", "duplicate", "adjusted")
        }
        for luck, (needed, seconds) in efforts.items():
            fewer, less = efforts["none"][0] / needed, efforts["none"][1] / seconds
            cells = config, luck, f"{fewer:.2f}", f"{1e6 * seconds / needed:.2f}", f"{less:.2f}"
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
