name: tooltrial
description: Show in a pull request how an MCP server's tools changed, what that breaks, and whether the wording helped.

inputs:
  surface:
    description: The path of a committed snapshot or tools/list result, which is read from the base and from the head. Give this or "command".
    default: ""
  command:
    description: A bash command that prints the surface and nothing else. It runs in the base and in the head, with tooltrial on the PATH. Give this or "surface".
    default: ""
  setup:
    description: A bash command that runs before "command" in the base and in the head, such as "npm ci && npm run build".
    default: ""
  suite:
    description: The path of a suite whose cases benchmark the head against the base. The benchmark is skipped when nothing changed, unless "min" is given.
    default: ""
  model:
    description: The judge for the benchmark, such as "agent", or several with commas. By default, the suite's.
    default: ""
  fail-on:
    description: What fails the job. A list of "breaking", "any", "worse" and "broken", or "none". The last two gates need a suite.
    default: breaking
  min:
    description: The least percent that the head may score on the suite's deciding metric. It is measured on every run.
    default: ""
  base:
    description: The branch, tag or commit to compare with. By default, what the pull request, push or merge queue builds on. A scheduled run compares the head with itself.
    default: ""
  working-directory:
    description: The folder where paths start and commands run.
    default: .
  name:
    description: Tells one server from another, when a repository has several. Each gets its own comment.
    default: ""
  comment:
    description: Whether to keep a comment on the pull request, where the token may write one.
    default: "true"
  token:
    description: The token that writes the comment. No other step is given it.
    default: ${{ github.token }}

outputs:
  breaking:
    description: The number of breaking changes.
    value: ${{ steps.review.outputs.breaking }}
  wording:
    description: The number of changes to wording.
    value: ${{ steps.review.outputs.wording }}
  compatible:
    description: The number of compatible changes.
    value: ${{ steps.review.outputs.compatible }}
  verdict:
    description: The benchmark's least favourable verdict over its judges (worse, unclear, same or better), or empty if none ran.
    value: ${{ steps.review.outputs.verdict }}
  results:
    description: A folder with base.json, head.json, diff.json, comment.md and the benchmark's report, ready for actions/upload-artifact.
    value: ${{ steps.review.outputs.results }}

# Every value reaches a script through the environment. Written into one, a branch's name could become code.
runs:
  using: composite
  steps:
    - id: install
      name: Install tooltrial
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        ACTION_PATH: ${{ github.action_path }}
        INPUT_SUITE: ${{ inputs.suite }}
        INPUT_MODEL: ${{ inputs.model }}
      run: |
        # In a copy, since the action's folder may be the checkout under review.
        install() {
          home=$RUNNER_TEMP/tooltrial-$1 main=$RUNNER_TEMP/tooltrial-$1/dist/review/action/main.js
          [[ -d $home/dist ]] && return
          mkdir -p "$home"
          cp -R "$ACTION_PATH"/{package.json,package-lock.json,tsconfig.json,scripts,schemas,src} "$home"
          (cd "$home" && npm ci --omit=dev "$2" --no-audit --no-fund)
        }
        install small --omit=peer
        # Only the suite knows its judges, so the small install reads it.
        runtime=$(node "$main" runtime)
        if [[ $runtime == needed ]]; then
          install full --include=peer
          judges=${INPUT_MODEL:-$(git hash-object -- "$INPUT_SUITE")}
          # With the table of names, since a name such as "small" may come to mean another model.
          key=$(cat - "$home/src/models/store/reference.ts" <<<"$judges" | git hash-object --stdin)
          echo "models-key=tooltrial-models-$key" >>"$GITHUB_OUTPUT"
        fi
        echo "main=$main" >>"$GITHUB_OUTPUT"

    - id: models
      name: Restore models
      if: steps.install.outputs.models-key != ''
      uses: actions/cache/restore@v6
      with:
        path: ${{ runner.temp }}/tooltrial-cache/models
        key: ${{ steps.install.outputs.models-key }}
        restore-keys: tooltrial-models-

    - id: review
      name: Compare the surfaces
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        MAIN: ${{ steps.install.outputs.main }}
        TOOLTRIAL_CACHE: ${{ runner.temp }}/tooltrial-cache
        INPUT_SURFACE: ${{ inputs.surface }}
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_SETUP: ${{ inputs.setup }}
        INPUT_SUITE: ${{ inputs.suite }}
        INPUT_MODEL: ${{ inputs.model }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_MIN: ${{ inputs.min }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_NAME: ${{ inputs.name }}
      run: node "$MAIN" review

    # Pull requests can read only their own caches and those of their base and the default branch.
    - id: fetch
      name: Fetch models for later pull requests
      if: steps.install.outputs.models-key != '' && steps.models.outputs.cache-hit != 'true'
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        MAIN: ${{ steps.install.outputs.main }}
        TOOLTRIAL_CACHE: ${{ runner.temp }}/tooltrial-cache
        VERDICT: ${{ steps.review.outputs.verdict }}
        INPUT_SUITE: ${{ inputs.suite }}
        INPUT_MODEL: ${{ inputs.model }}
      run: node "$MAIN" models

    - name: Save models
      if: steps.fetch.outputs.save == 'true'
      uses: actions/cache/save@v6
      with:
        path: ${{ runner.temp }}/tooltrial-cache/models
        key: ${{ steps.install.outputs.models-key }}

    - name: Update the comment
      if: inputs.comment == 'true' && github.event_name == 'pull_request'
      shell: bash
      env:
        MAIN: ${{ steps.install.outputs.main }}
        RESULTS: ${{ steps.review.outputs.results }}
        NEWS: ${{ steps.review.outputs.news }}
        INPUT_NAME: ${{ inputs.name }}
        INPUT_TOKEN: ${{ inputs.token }}
      run: node "$MAIN" comment

    - name: Apply the gates
      if: steps.review.outputs.failure != ''
      shell: bash
      env:
        FAILURE: ${{ steps.review.outputs.failure }}
        CODE: ${{ steps.review.outputs.code }}
      run: |
        echo "::error title=tooltrial::${FAILURE//%/%25}"
        exit "$CODE"
