# Copy this to .github/workflows/backport-bot.yaml in the fork.
# In a public fork, GitHub blocks pull_request_target and the schedule until you allow them: see docs/setup.md.
# pull_request_target has a token that can write, so never add a step that checks out the pull request.
name: backport-bot

on:
  pull_request_target:
    types: [opened, reopened, synchronize, edited, labeled, unlabeled, closed, ready_for_review, converted_to_draft]
  issue_comment:
  merge_group:
  # The sweep notices upstream's merges, reviews and test results.
  schedule:
    - cron: "7,22,37,52 * * * *"
  workflow_dispatch:

# Enough for validation and for `approve`. docs/setup.md lists what other features need.
permissions:
  contents: read
  issues: write
  pull-requests: write
  statuses: write

# Each run rereads the whole thread, so it does not matter that GitHub drops a waiting run for a newer one.
concurrency:
  group: backport-bot-${{ github.event.pull_request.number || github.event.issue.number || github.event.merge_group.head_sha || 'sweep' }}

jobs:
  backport-bot:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      # Name the repository where you keep backport-bot, and pin it to a commit.
      - uses: your-org/backport-bot@main
        with:
          config: |
            repositories:
              ${{ github.repository }}: upstream/widgets
