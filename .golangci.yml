version: "2"

run:
  timeout: 15m

linters:
  enable:
    - bodyclose
    - containedctx
    - depguard
    - errorlint
    - gocritic
    - nilerr
    - noctx
    - nolintlint
    - revive
    - testifylint
    - unconvert
    - unparam
    - usetesting
  settings:
    depguard:
      rules:
        gotch-stays-behind-torch:
          files: ["!**/internal/torch/*.go"]
          deny:
            - pkg: github.com/sugarme/gotch
              desc: use internal/torch
        the-method-knows-no-servers:
          files: ["**/internal/caption/*.go", "**/internal/link/*.go", "**/internal/dataset/*.go", "**/trainer/*.go"]
          deny:
            - pkg: go.temporal.io
            - pkg: waldo/internal/catalog
            - pkg: waldo/internal/blob
    testifylint:
      # Assertions inside a torch scope run on its thread, where require cannot stop the test.
      disable: [require-error]
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [waldo]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
