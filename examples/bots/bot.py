"""A poker bot for {type: process, command: [python, bot.py]}. It needs nothing from Gelt."""

import json
import sys

FOLD, CALL = -1, 0


def act(view):
    first, second = (card[0] for card in view["hole"])
    board = [card[0] for card in view["board"]]
    has_pair = first == second or first in board or second in board
    if has_pair and view["can_raise"] and view["random"] < 0.5:
        return min(max(view["pot"], view["min_raise_to"]), view["max_raise_to"])
    return CALL if has_pair or view["to_call"] <= view["big_blind"] else FOLD


def reply(message):
    sys.stdout.write(json.dumps(message) + "\n")
    sys.stdout.flush()


for line in sys.stdin:
    message = json.loads(line)
    if message["type"] == "hello":
        reply({"protocol": 1})
    elif message["type"] == "act":
        for view in message["views"]:
            reply({"id": view["id"], "action": act(view)})
