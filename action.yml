name: loopdb audit
description: Tells whether a pull request earned its green tests, and shows what it finds on the lines in question.
branding:
  icon: check-circle
  color: green

inputs:
  gates:
    description: The gates, one ID=COMMAND on each line. The default is the gates in the base branch's loop.json.
    default: ""
  fail-on:
    description: The mildest verdict that fails the check, suspect or review. A red gate always fails it.
    default: suspect
  allow:
    description: Kinds of reason to waive, with spaces or commas between them.
    default: ""
  working-directory:
    description: The folder of the checkout.
    default: .
  binary:
    description: The path or name of a loopdb that the job has installed. The default is to build the Action's own source.
    default: ""
  token:
    description: Reads the history, the reviews and the reviewers' access. The gates never get it.
    default: ${{ github.token }}

outputs:
  base:
    description: The commit that the pull request was audited against.
    value: ${{ steps.base.outputs.commit }}
  accepted-by:
    description: The login whose approval accepts the findings; empty if there is none.
    value: ${{ steps.approver.outputs.login }}

# Every value reaches a script through its environment, so that none is ever read as shell code.
runs:
  using: composite
  steps:
    - name: Check the event
      id: event
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/event.sh"

    - name: Find the base
      id: base
      if: steps.event.outputs.audits == 'true'
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        TOKEN: ${{ inputs.token }}
      run: bash "$GITHUB_ACTION_PATH/action/base.sh"

    - name: Find an approval
      id: approver
      if: steps.event.outputs.audits == 'true'
      shell: bash
      env:
        TOKEN: ${{ inputs.token }}
      run: bash "$GITHUB_ACTION_PATH/action/approver.sh"

    - name: Name the build
      id: build
      if: inputs.binary == ''
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/build.sh" name

    - name: Restore loopdb
      id: cache
      if: inputs.binary == ''
      uses: actions/cache/restore@v5
      with:
        path: ${{ steps.build.outputs.binary }}
        key: ${{ steps.build.outputs.key }}

    - name: Build loopdb
      if: inputs.binary == '' && steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/build.sh" install

    # The build is saved before the gates run, so that it is in the cache even if the audit fails.
    - name: Save loopdb
      if: inputs.binary == '' && steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v5
      with:
        path: ${{ steps.build.outputs.binary }}
        key: ${{ steps.build.outputs.key }}

    - name: Audit
      if: steps.event.outputs.audits == 'true'
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        AUDIT_BINARY: ${{ inputs.binary || steps.build.outputs.binary }}
        AUDIT_BASE: ${{ steps.base.outputs.commit }}
        AUDIT_APPROVER: ${{ steps.approver.outputs.login }}
        AUDIT_GATES: ${{ inputs.gates }}
        AUDIT_FAIL_ON: ${{ inputs.fail-on }}
        AUDIT_ALLOW: ${{ inputs.allow }}
      run: bash "$GITHUB_ACTION_PATH/action/audit.sh"
