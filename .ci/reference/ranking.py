"""ranking.py PROGRAM toole.json skills.jsonl CACHE: the quality of search, by words and with the model.

The model is downloaded into the folder CACHE, unless it is there.
"""

import json
import math
import os
import subprocess
import sys
import tempfile
from pathlib import Path, PurePosixPath
from typing import Any

from scratch import Scratch

TOOLE_TARGETS = {"words": 57.6, "model": 70}
# On the held-out everyday requests.
LEAST_GAIN = 10
MOST_SMALL_TALK_SHOWN = 2

Trials = list[dict[str, Any]]


def download(program: str, cache: Path) -> Path:
    with tempfile.TemporaryDirectory() as root:
        words = ["--managed-dir", root, "search", "--semantic", "anything"]
        kept = ("HF_", "SSL_CERT_", "HTTPS_PROXY", "https_proxy")
        env = {name: value for name, value in os.environ.items() if name.startswith(kept)}
        env |= {"HOME": root, "XDG_CACHE_HOME": str(cache)}
        subprocess.run([program, *words], cwd=root, env=env, check=True, stdout=subprocess.DEVNULL)
    return cache / "skillrack/models/Xenova/all-MiniLM-L6-v2"


def trials(scratch: Scratch, options: list[str], pairs: list[tuple[str, str]]) -> Trials:
    """Returns the rank and the suggestions for each pair of a request and a skill."""
    items = [{"query": query, "skill": skill, "should_trigger": True} for query, skill in pairs]
    file = scratch.write("requests.json", json.dumps(items))
    reply = scratch.call("triggers", str(file), *options, timeout=900)
    if "error" in reply:
        sys.exit(reply["error"]["message"])
    results: Trials = reply["results"]
    return results


def ndcg(ranks: list[int | None]) -> float:
    """nDCG@10 of one request, from the rank of each right skill."""
    ideal = sum(1 / math.log2(rank + 2) for rank in range(min(len(ranks), 10)))
    return 100 * sum(1 / math.log2(rank + 1) for rank in ranks if rank) / ideal


def toole(scratch: Scratch, rankings: dict[str, list[str]], file: str) -> list[str]:
    data, misses = json.loads(Path(file).read_bytes()), []
    for name, description in data["tools"].items():
        header = f"description: {json.dumps(description, ensure_ascii=False)}"
        scratch.write(f"project/.claude/skills/{name}/SKILL.md", f"---\n{header}\n---\n")
    pairs = [(case["query"], case["tool"]) for case in data["queries"]]
    for ranking, options in rankings.items():
        ranks = [trial["rank"] for trial in trials(scratch, options, pairs)]
        score = round(sum(ndcg([rank]) for rank in ranks) / len(ranks), 1)
        first, recall = ranks.count(1) / len(ranks), 1 - ranks.count(None) / len(ranks)
        print(f"ToolE, {ranking}: nDCG@10 {score}, first {first:.1%}, in the first 10 {recall:.1%}")
        if score < TOOLE_TARGETS[ranking]:
            misses.append(f"ToolE, {ranking}: nDCG@10 is below {TOOLE_TARGETS[ranking]}")
    return misses


def everyday(scratch: Scratch, rankings: dict[str, list[str]], corpus: str) -> list[str]:
    for record in map(json.loads, Path(corpus).read_bytes().splitlines()):
        name = PurePosixPath(record["path"]).parent.name or "root"
        scratch.write(f"project/.claude/skills/{name}/SKILL.md", record["text"])
    data = json.loads(Path(__file__).with_name("everyday.json").read_bytes())
    scores, shown = {}, {}
    for half in ("tuning", "held_out"):
        requests, talk = data[half]["requests"], data[half]["small_talk"]
        pairs = [(query, skill) for query, skills in requests.items() for skill in skills]
        pairs += [(message, pairs[0][1]) for message in talk]
        for ranking, options in rankings.items():
            by_query: dict[str, Trials] = {}
            for trial in trials(scratch, options, pairs):
                by_query.setdefault(trial["query"], []).append(trial)
            each = [ndcg([trial["rank"] for trial in by_query[query]]) for query in requests]
            helped = sum(any(trial["passed"] for trial in by_query[query]) for query in requests)
            scores[ranking] = sum(each) / len(each)
            shown[ranking] = sum(bool(by_query[message][0]["suggested"]) for message in talk)
            print(
                f"Everyday, {half}, {ranking}: nDCG@10 {scores[ranking]:.1f}; "
                f"a right suggestion for {helped} of {len(requests)}; "
                f"a suggestion for {shown[ranking]} of {len(talk)} messages of small talk"
            )
    misses = []
    if scores["model"] < scores["words"] + LEAST_GAIN:
        misses.append(f"everyday requests: the model gains less than {LEAST_GAIN} points")
    if max(shown.values()) > MOST_SMALL_TALK_SHOWN:
        misses.append("small talk gets too many suggestions")
    return misses


def main(program: str, toole_file: str, corpus: str, cache: str) -> None:
    model = download(str(Path(program).resolve()), Path(cache).resolve())
    rankings = {"words": [], "model": ["--model", str(model)]}
    misses = []
    for measure, file in ((toole, toole_file), (everyday, corpus)):
        with tempfile.TemporaryDirectory() as root:
            misses += measure(Scratch(program, root), rankings, file)
    if misses:
        sys.exit("\n".join(misses))


if __name__ == "__main__":
    main(*sys.argv[1:])
