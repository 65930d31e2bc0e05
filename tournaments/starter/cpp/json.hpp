// Just enough JSON to read Gelt's messages, since a build cannot download a library.
#pragma once

#include <cstring>
#include <stdexcept>
#include <string>
#include <vector>

struct Json {
    std::string text;               // of a string, a number, true, false or null
    std::vector<Json> items;        // of an array, or the values of an object
    std::vector<std::string> keys;  // of an object

    long long whole() const { return std::stoll(text); }
    double number() const { return std::stod(text); }
    bool is_true() const { return text == "true"; }

    const Json& operator[](const std::string& key) const {
        for (size_t index = 0; index < keys.size(); ++index) {
            if (keys[index] == key) return items[index];
        }
        throw std::out_of_range("no key " + key);
    }

    static Json parse(const std::string& line) {
        const char* at = line.c_str();
        return read(at);
    }

private:
    static void skip(const char*& at) { at += std::strspn(at, " \t\r,:"); }

    static Json read(const char*& at) {
        Json value;
        skip(at);
        if (*at == '{' || *at == '[') {
            const bool is_object = *at++ == '{';
            for (skip(at); *at != '}' && *at != ']'; skip(at)) {
                if (is_object) value.keys.push_back(read(at).text);
                value.items.push_back(read(at));
            }
            ++at;
        } else if (*at == '"') {
            for (++at; *at != '"'; ++at) value.text += *at == '\\' ? *++at : *at;
            ++at;
        } else {
            value.text.assign(at, std::strcspn(at, " ,]}"));
            at += value.text.size();
        }
        return value;
    }
};
