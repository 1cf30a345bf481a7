# Copy this to .github/workflows/follow-upstream.yaml in the fork. docs/following.md explains it.
name: follow-upstream

on:
  schedule:
    - cron: "17 */6 * * *"
  workflow_dispatch:

# The work is done with the secret below, so this run's own token needs nothing.
permissions: {}

concurrency:
  group: backport-bot-follow

jobs:
  follow:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      # Install here whatever `regenerate` needs, such as Go. The fork need not be checked out.

      # Name the repository where you keep backport-bot, and pin it to a commit.
      - uses: your-org/backport-bot@main
        with:
          command: follow
          # The run's own token cannot push upstream's workflows, and its pull requests start no tests.
          token: ${{ secrets.BACKPORT_BOT_TOKEN }}
          config: |
            repositories:
              ${{ github.repository }}:
                upstream: upstream/widgets
                features: [follow]
                follow:
                  branches:
                    main: {tags: "v*"}
