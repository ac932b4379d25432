"""Plays a transcript back as the hook events that Claude Code would have sent.

As a script it runs in skill-plus-plus's own environment, and hands events to its handlers without a process for each:

    speed_replay.py session TRANSCRIPT LIVE      capture one session, short of its end
    speed_replay.py fill COUNT LIVE TRANSCRIPT…  fold one request after another until there are COUNT candidates
"""

import json
import sys
from itertools import cycle, pairwise
from pathlib import Path


def records(transcript):
    with Path(transcript).open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def is_prompt(record):
    return isinstance(record["message"]["content"], str)


def events(session, live):
    """Each event's payload, while the file `live` grows as a transcript does."""
    common = {"session_id": session[0]["sessionId"], "transcript_path": str(live), "cwd": session[0]["cwd"]}
    calls = {}
    with Path(live).open("w", encoding="utf-8", buffering=1) as file:
        yield common | {"hook_event_name": "SessionStart", "source": "startup"}
        for record in session:
            file.write(json.dumps(record) + "\n")
            content = record["message"]["content"]
            if is_prompt(record):
                yield common | {"hook_event_name": "UserPromptSubmit", "prompt": content}
            elif (block := content[0])["type"] == "tool_use":
                calls[block["id"]] = {"tool_name": block["name"], "tool_input": block["input"]}
            elif block["type"] == "tool_result":
                result = {"hook_event_name": "PostToolUse", "tool_response": {"stdout": block["content"]}}
                yield common | calls[block["tool_use_id"]] | result
    yield common | {"hook_event_name": "SessionEnd", "reason": "prompt_input_exit"}


def requests(transcripts):
    for transcript in transcripts:
        session = records(transcript)
        starts = [number for number, record in enumerate(session) if is_prompt(record)]
        yield from (session[start:end] for start, end in pairwise([*starts, len(session)]))


def main(job, *args):
    from skill_plus_plus import capture
    from skill_plus_plus.config import Config

    config = Config()
    config.ensure_dirs()

    def play(session, live):
        for event in events(session, live):
            if event["hook_event_name"] == "UserPromptSubmit":
                capture.handle_prompt(config, event)
            elif event["hook_event_name"] == "PostToolUse":
                capture.handle_tool(config, event)
        return event

    if job == "session":
        print(json.dumps(play(records(args[0]), args[1])))
        return
    made = 0
    for request in requests(cycle(args[2:])):
        status = capture.handle_session_end(config, play(request, args[1]))["status"]
        if status == "offline":
            sys.exit("skill-plus-plus could not reach the stand-in for its models.")
        if (made := made + (status == "created")) >= int(args[0]):
            return


if __name__ == "__main__":
    main(*sys.argv[1:])
