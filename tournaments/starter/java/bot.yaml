# How a competition builds and starts this bot. Try it with: gelt check .
type: process
build: [javac, -encoding, UTF-8, Bot.java, Json.java]
command: [java, -XX:+UseSerialGC, -XX:-UsePerfData, -cp, ., Bot]
