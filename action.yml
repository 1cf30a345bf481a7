name: backport-bot
description: Validate a fork's backports, or follow its upstream, without a server. It never runs a pull request's code.

inputs:
  config:
    description: The configuration, as YAML text.
    required: true
  command:
    description: Either `handle`, which acts on the event, or `follow`.
    default: handle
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

    # The mirrors are saved once a week, so that they do not push the repository's other caches out.
    - id: week
      shell: bash
      run: echo "name=$(date +%G-%V)" >> "$GITHUB_OUTPUT"

    - id: restore
      uses: actions/cache/restore@v6
      with:
        path: ${{ runner.temp }}/backport-bot-cache/mirrors
        key: backport-bot-${{ inputs.command }}-${{ steps.week.outputs.name }}
        restore-keys: backport-bot-${{ inputs.command }}-

    - name: Run backport-bot
      id: bot
      shell: bash
      env:
        CONFIG: ${{ inputs.config }}
        COMMAND: ${{ inputs.command }}
        DRY_RUN: ${{ inputs.dry-run }}
        GITHUB_TOKEN: ${{ inputs.token }}
        BACKPORT_BOT_CACHE_DIR: ${{ runner.temp }}/backport-bot-cache
      working-directory: ${{ runner.temp }}
      run: |
        printf '%s\n' "$CONFIG" > backport-bot.yaml
        flags=()
        if [[ $DRY_RUN == true ]]; then flags+=(--dry-run); fi
        backport-bot/bin/backport-bot "$COMMAND" --config backport-bot.yaml "${flags[@]}"

    # GitHub lets only trusted runs write the default branch's cache. Any pull request can read it, so the bot says
    # whether the mirrors hold anything private.
    - if: >-
        !cancelled() && steps.bot.outputs.may-cache == 'true' && steps.restore.outputs.cache-hit != 'true'
        && (github.event_name == 'schedule' || github.event_name == 'workflow_dispatch')
      uses: actions/cache/save@v6
      with:
        path: ${{ runner.temp }}/backport-bot-cache/mirrors
        key: ${{ steps.restore.outputs.cache-primary-key }}
