// A poker bot to start from: change act(). It returns FOLD, CALL, or the total to raise to.
//
// A view has hole and board (cards such as "Ah"), street, position, pot, to_call, stack,
// big_blind, can_raise, min_raise_to, max_raise_to, made_hand, pot_odds, history, and random,
// a number from 0 to 1. Print your own notes to std::cerr: standard output is for Gelt.

#include <algorithm>
#include <iostream>
#include <string>

#include "json.hpp"

const long long FOLD = -1, CALL = 0;

// The legal raise nearest to a total.
long long raise_to(const Json& view, long long total) {
    return std::clamp(total, view["min_raise_to"].whole(), view["max_raise_to"].whole());
}

bool is_high(const Json& card) { return std::string("AKQJ").find(card.text[0]) != std::string::npos; }

long long act(const Json& view) {
    const auto& hole = view["hole"].items;
    bool is_strong = view["made_hand"].text != "high card" || (is_high(hole[0]) && is_high(hole[1]));
    long long to_call = view["to_call"].whole(), big_blind = view["big_blind"].whole();
    if (is_strong && view["can_raise"].is_true() && to_call <= big_blind) {
        return raise_to(view, view["pot"].whole());
    }
    return is_strong || to_call <= big_blind / 2 ? CALL : FOLD;
}

int main() {
    std::ios::sync_with_stdio(false);
    for (std::string line; std::getline(std::cin, line);) {
        const Json message = Json::parse(line);
        if (message["type"].text == "hello") std::cout << "{\"protocol\": 1}" << std::endl;
        if (message["type"].text != "act") continue;
        for (const Json& view : message["views"].items) {
            long long action = act(view);
            std::cout << "{\"id\": " << view["id"].whole() << ", \"action\": " << action << "}" << std::endl;
        }
    }
}
