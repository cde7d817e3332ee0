# Takes a pull request's reviews, and prints "STATE LOGIN" for each one that could decide, the newest first:
# an approval of the commit $head, or a request for changes.

map(
  # A comment changes nothing, and a pending review has not been sent. A dismissed review keeps its place in the list,
  # with the state DISMISSED.
  select(.state == "APPROVED" or .state == "CHANGES_REQUESTED" or .state == "DISMISSED")
  # Only a person can accept a finding. The review of a deleted account has no user.
  | select(.user.type != "Bot" and (.user.login // "" | test("\\A[A-Za-z0-9_.-]+\\z")))
  | select((.user.login | ascii_downcase) != ($author | ascii_downcase))
)
# Only each person's newest review counts.
| sort_by(.submitted_at)
| to_entries
| group_by(.value.user.login)
| map(last)
| sort_by(-.key)
| .[].value
| select(.state == "CHANGES_REQUESTED" or (.state == "APPROVED" and .commit_id == $head))
| "\(.state) \(.user.login)"
