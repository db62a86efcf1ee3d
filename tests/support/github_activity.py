"""The GitHub stand-in's routes for issues, reviews, checks, merges and hooks."""

import re
import subprocess

from tests.support.forge_git import git, git_environment
from tests.support.github_routes import LONGEST_BODY, error, invalid, now, paged

REACTIONS = ("+1", "-1", "laugh", "hooray", "confused", "heart", "rocket", "eyes")
REVIEW_STATES = {"APPROVE": "APPROVED", "REQUEST_CHANGES": "CHANGES_REQUESTED", "COMMENT": "COMMENTED"}
ISSUE_FIELDS = (
    "id",
    "number",
    "title",
    "body",
    "state",
    "user",
    "labels",
    "created_at",
    "updated_at",
    "html_url",
)


def written_by(repository, request, **fields):
    stamps = {"created_at": now(), "updated_at": now(), "author_association": "NONE"}
    return {"id": next(repository.ids), "user": {"login": request.user}, **stamps, **fields}


def as_issue(subject):
    issue = {name: subject[name] for name in ISSUE_FIELDS}
    return issue | ({"pull_request": {"html_url": subject["html_url"]}} if "head" in subject else {})


def announce(repository, request, subject, action, **facts):
    subject["updated_at"] = now()
    if "head" in subject:
        facts |= {"pull_request": subject, "number": subject["number"]}
    else:
        facts |= {"issue": as_issue(subject)}
    repository.emit("pull_request" if "head" in subject else "issues", request.user, action=action, **facts)


def list_issues(repository, request):
    state, since = request.query.get("state", "open"), request.query.get("since", "")
    found = [each for each in repository.subjects.values() if state in ("all", each["state"])]
    return paged(repository, request, [as_issue(each) for each in found[::-1] if each["updated_at"] >= since])


def create_issue(repository, request):
    fields = request.body
    issue = repository.add_subject("issues", request.user, title=fields["title"], body=fields.get("body"))
    announce(repository, request, issue, "opened")
    for name in fields.get("labels", ()):
        put_label(repository, request, issue, name)
    return 201, as_issue(issue), {}


def get_issue(repository, request, number):
    if address := repository.transferred.get(int(number)):
        return 301, {"message": "Moved Permanently"}, {"location": address}
    return 200, as_issue(repository.subjects[int(number)]), {}


def update_issue(repository, request, number):
    issue = repository.subjects[int(number)]
    issue.update(request.body)
    action = {"closed": "closed", "open": "reopened"}.get(request.body.get("state"), "edited")
    announce(repository, request, issue, action)
    return 200, as_issue(issue), {}


def list_comments(repository, request, number):
    return paged(repository, request, repository.comments[int(number)])


def create_comment(repository, request, number):
    if len(request.body["body"]) > LONGEST_BODY:
        return invalid(message=f"body is too long (maximum is {LONGEST_BODY} characters)")
    subject = repository.subjects[int(number)]
    comment = written_by(repository, request, body=request.body["body"])
    repository.comments[int(number)].append(comment)
    subject["updated_at"] = now()
    repository.emit("issue_comment", request.user, action="created", issue=as_issue(subject), comment=comment)
    return 201, comment, {}


def update_comment(repository, request, id):
    owners = {each["id"]: (number, each) for number, some in repository.comments.items() for each in some}
    number, comment = owners[int(id)]
    comment.update(request.body, updated_at=now())
    issue = as_issue(repository.subjects[number])
    repository.emit("issue_comment", request.user, action="edited", issue=issue, comment=comment)
    return 200, comment, {}


def react(repository, request, subject):
    if request.body["content"] not in REACTIONS:
        return invalid(field="content", code="invalid")
    repository.reactions[subject].add((request.user, request.body["content"]))
    return 201, written_by(repository, request, content=request.body["content"]), {}


def put_label(repository, request, subject, name):
    if name.lower() not in [label["name"].lower() for label in subject["labels"]]:
        subject["labels"].append(label := {"name": name})
        event = {"id": next(repository.ids), "event": "labeled", "label": label, "created_at": now()}
        repository.events[subject["number"]].append(event | {"actor": {"login": request.user}})
        announce(repository, request, subject, "labeled", label=label)


def add_labels(repository, request, number):
    subject = repository.subjects[int(number)]
    for name in request.body["labels"]:
        put_label(repository, request, subject, name)
    return 200, subject["labels"], {}


def remove_label(repository, request, number, name):
    subject = repository.subjects[int(number)]
    if {"name": name} not in subject["labels"]:
        return error(404, "Label does not exist")
    subject["labels"].remove({"name": name})
    announce(repository, request, subject, "unlabeled", label={"name": name})
    return 200, subject["labels"], {}


def list_events(repository, request, number):
    return paged(repository, request, repository.events[int(number)])


def get_pull(repository, request, number):
    pull = repository.subjects[int(number)]
    return (200, pull, {}) if "head" in pull else error(404, "Not Found")


def update_pull(repository, request, number):
    update_issue(repository, request, number)
    return get_pull(repository, request, number)


def list_files(repository, request, number):
    pull = repository.subjects[int(number)]
    span = f"{pull['base']['ref']}...{pull['head']['sha']}"
    rows = git("diff", "--numstat", "--no-renames", "-z", span, cwd=repository.folder).split("\0")[:-1]
    files = [
        {"filename": path, "additions": int(plus.strip("-") or 0), "deletions": int(minus.strip("-") or 0)}
        for plus, minus, path in (row.split("\t", 2) for row in rows)
    ]
    return paged(repository, request, [file | {"status": "modified"} for file in files])


def list_reviews(repository, request, number):
    return paged(repository, request, repository.reviews[int(number)])


def list_line_comments(repository, request, number):
    return paged(repository, request, repository.line_comments[int(number)])


def create_review(repository, request, number):
    pull, fields = repository.subjects[int(number)], request.body
    state, commit = REVIEW_STATES[fields["event"]], pull["head"]["sha"]
    review = written_by(
        repository, request, body=fields.get("body", ""), commit_id=commit, submitted_at=now()
    )
    repository.reviews[int(number)].append(review | {"state": state})
    comments = [
        written_by(repository, request, **each, pull_request_review_id=review["id"], commit_id=commit)
        for each in fields.get("comments", ())
    ]
    repository.line_comments[int(number)] += comments
    pull["updated_at"] = now()
    # GitHub sends one event for the review, its state in lower case, and one for each of its comments.
    told = review | {"state": state.lower()}
    repository.emit("pull_request_review", request.user, action="submitted", review=told, pull_request=pull)
    for comment in comments:
        facts = {"action": "created", "comment": comment, "pull_request": pull}
        repository.emit("pull_request_review_comment", request.user, **facts)
    return 200, review | {"state": state}, {}


def merge(repository, request, number):
    pull = repository.subjects[int(number)]
    head, base = pull["head"]["sha"], pull["base"]["ref"]
    if request.body.get("sha", head) != head:
        return error(409, "Head branch was modified. Review and try the merge again.")
    command = ["git", "merge-tree", "--write-tree", base, head]
    tried = subprocess.run(
        command, cwd=repository.folder, env=git_environment(), capture_output=True, text=True
    )
    if pull["draft"] or pull["state"] != "open" or tried.returncode:
        return error(
            405, "Pull Request is still a draft" if pull["draft"] else "Pull Request is not mergeable"
        )
    parents = ["-p", base, *(["-p", head] if request.body.get("merge_method", "merge") == "merge" else [])]
    tree, message = tried.stdout.strip(), f"Merge pull request #{number}"
    commit = git("commit-tree", tree, *parents, "-m", message, cwd=repository.folder).strip()
    pull["base"]["sha"] = repository.commit_of(base)
    git("update-ref", f"refs/heads/{base}", commit, cwd=repository.folder)
    pull.update(state="closed", merged=True, merged_at=now(), merge_commit_sha=commit)
    announce(repository, request, pull, "closed")
    repository.notice_pushes(request.user)
    for closed in repository.closed_by(pull):
        closed["state"] = "closed"
        announce(repository, request, closed, "closed")
    return 200, {"sha": commit, "merged": True, "message": "Pull Request successfully merged"}, {}


def graphql(repositories, request):
    """Knows one mutation, and like GitHub answers 200 to what it refuses."""
    asked = re.search(
        r"markPullRequestReadyForReview\(input: *{pullRequestId: *\$(\w+)}\)", request.body["query"]
    )
    node = asked and request.body["variables"][asked[1]]
    for repository in repositories:
        for pull in repository.pulls:
            if pull["node_id"] == node and repository.can_push:
                pull["draft"] = False
                announce(repository, request, pull, "ready_for_review")
                return 200, {"data": {"markPullRequestReadyForReview": {"clientMutationId": None}}}, {}
    return (
        200,
        {"data": None, "errors": [{"message": "Resource not accessible by personal access token"}]},
        {},
    )


def delete_branch(repository, request, branch):
    if not repository.commit_of(branch):
        return error(422, "Reference does not exist")
    git("update-ref", "-d", f"refs/heads/{branch}", cwd=repository.folder)
    return 204, b"", {}


def list_branches(repository, request):
    found = [
        {"name": name, "commit": {"sha": commit}, "protected": name in repository.protected_branches}
        for name, commit in repository.heads().items()
    ]
    return paged(repository, request, found)


def get_status(repository, request, commit):
    if not repository.shows_statuses:
        return error(403, "Resource not accessible by personal access token")
    statuses = list(repository.statuses[commit].values())
    states = {each["state"] for each in statuses}
    state = "failure" if states & {"failure", "error"} else "success" if states == {"success"} else "pending"
    _, page, headers = paged(repository, request, statuses)
    return 200, {"state": state, "sha": commit, "total_count": len(statuses), "statuses": page}, headers


def create_status(repository, request, commit):
    status = {"id": next(repository.ids), **request.body}
    repository.statuses[commit][status["context"]] = status
    repository.emit("status", request.user, sha=commit, **status)
    return 201, status, {}


def list_check_runs(repository, request, commit):
    if not repository.shows_check_runs:
        return error(403, "Resource not accessible by personal access token")
    runs = list(repository.check_runs[commit].values())
    _, page, headers = paged(repository, request, runs)
    return 200, {"total_count": len(runs), "check_runs": page}, headers


def create_check_run(repository, request):
    run, commit = (
        {"id": next(repository.ids), "status": "completed", **request.body},
        request.body["head_sha"],
    )
    repository.check_runs[commit][run["name"]] = run
    pulls = [pull for pull in repository.pulls if pull["head"]["sha"] == commit]
    suite = {"head_sha": commit, "conclusion": run.get("conclusion"), "pull_requests": pulls}
    repository.emit("check_suite", request.user, action="completed", check_suite=suite)
    return 201, run, {}


def get_permission(repository, request, login):
    if not repository.tells_permissions:
        return error(403, "Resource not accessible by personal access token")
    permission = repository.permissions.get(login.lower(), "read")
    return 200, {"permission": permission, "role_name": permission}, {}


def list_collaborators(repository, request):
    return paged(repository, request, [{"login": login} for login in repository.permissions])


def shown(hook):
    return hook | {"config": hook["config"] | {"secret": "********"}}


def list_hooks(repository, request):
    return paged(repository, request, [shown(hook) for hook in repository.hooks.values()])


def create_hook(repository, request):
    if any(hook["config"]["url"] == request.body["config"]["url"] for hook in repository.hooks.values()):
        return invalid(message="Hook already exists on this repository")
    hook = {"id": next(repository.ids), "active": True, "events": ["push"], **request.body}
    repository.hooks[hook["id"]] = hook
    repository.emit("ping", request.user, hook_id=hook["id"])
    return 201, shown(hook), {}


def update_hook(repository, request, id):
    repository.hooks[int(id)].update(request.body)
    return 200, shown(repository.hooks[int(id)]), {}


def delete_hook(repository, request, id):
    del repository.hooks[int(id)]
    return 204, b"", {}


ROUTES = [
    ("GET", "/issues", list_issues),
    ("POST", "/issues", create_issue),
    ("GET", r"/issues/(\d+)", get_issue),
    ("PATCH", r"/issues/(\d+)", update_issue),
    ("GET", r"/issues/(\d+)/comments", list_comments),
    ("POST", r"/issues/(\d+)/comments", create_comment),
    ("PATCH", r"/issues/comments/(\d+)", update_comment),
    ("POST", r"/(issues/\d+|(?:issues|pulls)/comments/\d+)/reactions", react),
    ("POST", r"/issues/(\d+)/labels", add_labels),
    ("DELETE", r"/issues/(\d+)/labels/(.+)", remove_label),
    ("GET", r"/issues/(\d+)/events", list_events),
    ("GET", r"/pulls/(\d+)", get_pull),
    ("PATCH", r"/pulls/(\d+)", update_pull),
    ("GET", r"/pulls/(\d+)/files", list_files),
    ("GET", r"/pulls/(\d+)/reviews", list_reviews),
    ("POST", r"/pulls/(\d+)/reviews", create_review),
    ("GET", r"/pulls/(\d+)/comments", list_line_comments),
    ("PUT", r"/pulls/(\d+)/merge", merge),
    ("DELETE", "/git/refs/heads/(.+)", delete_branch),
    ("GET", "/branches", list_branches),
    ("GET", r"/commits/(\w+)/status", get_status),
    ("POST", r"/statuses/(\w+)", create_status),
    ("GET", r"/commits/(\w+)/check-runs", list_check_runs),
    ("POST", "/check-runs", create_check_run),
    ("GET", "/collaborators/([^/]+)/permission", get_permission),
    ("GET", "/collaborators", list_collaborators),
    ("GET", "/hooks", list_hooks),
    ("POST", "/hooks", create_hook),
    ("PATCH", r"/hooks/(\d+)", update_hook),
    ("DELETE", r"/hooks/(\d+)", delete_hook),
]
