name: backport-bot
description: Validate a fork's backports without a server. It never checks out or runs the pull request's code.

inputs:
  config:
    description: The configuration, as YAML text.
    required: true
  token:
    description: The token to act with.
    default: ${{ github.token }}
  dry-run:
    description: Set to true to write nothing to GitHub.
    default: "false"

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v7
      with:
        python-version: "3.11"
        update-environment: false

    - name: Install backport-bot
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      working-directory: ${{ runner.temp }}
      run: |
        "$PYTHON" -m venv backport-bot
        backport-bot/bin/pip install --quiet --constraint "$GITHUB_ACTION_PATH/constraints.txt" "$GITHUB_ACTION_PATH"

    - name: Handle the event
      shell: bash
      env:
        CONFIG: ${{ inputs.config }}
        DRY_RUN: ${{ inputs.dry-run }}
        GITHUB_TOKEN: ${{ inputs.token }}
        BACKPORT_BOT_CACHE_DIR: ${{ runner.temp }}/backport-bot-cache
      working-directory: ${{ runner.temp }}
      run: |
        printf '%s\n' "$CONFIG" > backport-bot.yaml
        flags=()
        if [[ $DRY_RUN == true ]]; then flags+=(--dry-run); fi
        backport-bot/bin/backport-bot handle --config backport-bot.yaml "${flags[@]}"
