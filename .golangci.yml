version: "2"

run:
  timeout: 15m

linters:
  enable:
    - bodyclose
    - containedctx
    - errorlint
    - gocritic
    - lll
    - nilerr
    - noctx
    - nolintlint
    - revive
    - testifylint
    - unconvert
    - unparam
    - usetesting
  settings:
    lll:
      line-length: 120
      tab-width: 4
    testifylint:
      # Assertions inside a torch scope run on its thread, where require cannot stop the test.
      disable: [require-error]
  exclusions:
    presets: [std-error-handling]
    rules:
      # cgo writes "0 == 0" into each call that is given an address.
      - {path: internal/model/onednn/, linters: [gocritic], text: dupSubExpr}

formatters:
  enable: [gofmt, goimports, golines]
  settings:
    golines:
      max-len: 120
      tab-len: 4
      reformat-tags: false
      chain-split-dots: false
    goimports:
      local-prefixes: [waldo]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
