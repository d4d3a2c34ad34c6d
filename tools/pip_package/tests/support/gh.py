"""A stand-in for the `gh` program of GitHub's runners, for the tests that run workflow scripts.

It supports only `gh api --paginate PATH --jq FILTER`.
"""

import json
import os
import subprocess
import sys

from bazelwheel.review.github import Client

if __name__ == "__main__":
    command, paginate, path, jq, expression = sys.argv[1:]
    assert (command, paginate, jq) == ("api", "--paginate", "--jq")
    key = "check_runs" if "/check-runs" in path else None
    client = Client(os.environ["GITHUB_API_URL"], os.environ["GH_TOKEN"])
    items = list(client.pages(f"/{path}", key))
    body = json.dumps({key: items} if key else items)
    subprocess.run(["jq", "--raw-output", expression], input=body, text=True, check=True)
