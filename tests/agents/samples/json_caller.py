import json
import sys

if __name__ == "__main__":
    for message in map(json.loads, sys.stdin):
        if message["type"] == "hello":
            print(json.dumps({"protocol": 1}), flush=True)
        for view in message.get("views", ()):
            print(json.dumps({"id": view["id"], "action": 0}), flush=True)
