# How a competition builds and starts this bot. Try it with: gelt check .
type: process
build: [g++, -std=c++17, -O2, -o, bot, bot.cpp]
command: [./bot]
