"""How the mining peers turn the names of a caption into people."""

from collections.abc import Iterable


def identify(names: Iterable[str], known: Iterable[str]) -> list[str]:
    """Give each person once, under a known name where only one fits."""
    people: list[str] = []
    for words in (name.split() for name in sorted(set(names), key=lambda name: (-len(name), name))):
        if len(words) > 1 or not any(words[0] in person.split() for person in people):
            fits = [name for name in known if name.split()[-1] == words[-1] and words[0] in name.split()]
            people.append(fits[0] if len(fits) == 1 else " ".join(words))
    return list(dict.fromkeys(people))
