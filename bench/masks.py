"""Measure how many of the people in Wikipedia's captions the waldo binary masks, with no known names.

Prints one JSON object. docs/captions.md explains it.
"""

import argparse
import json
import re

from measure import read_lines, take_testdata
from quality import share, waldo

# A caption's part is its line number, from zero, modulo seven. The rules were written with the other parts in view.
HELD_OUT = [3, 4, 6]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", type=int, nargs="+", choices=range(7), default=HELD_OUT)
    parts = parser.parse_args().parts
    everything = read_lines(take_testdata() / "data/names/wikipedia_captions.jsonl")
    marked = [row for number, row in enumerate(everything) if number % 7 in parts]
    rows = waldo("inspect", "caption", stdin="\n".join(" ".join(row["caption"].split()) for row in marked))
    mentions = masked = no_word_left = 0
    for truth, row in zip(marked, rows, strict=True):
        words_left = set(re.findall(r"\w+", row["masked"]))
        for mention in truth["mentions"]:
            words = re.findall(r"\w+", mention)
            if words:
                mentions += 1
                masked += mention not in row["masked"]
                no_word_left += words_left.isdisjoint(words)
    print(json.dumps({"masked": share(masked, mentions), "no_word_left": share(no_word_left, mentions)}))


if __name__ == "__main__":
    main()
