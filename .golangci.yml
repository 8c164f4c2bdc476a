version: "2"
run:
  build-tags: [customenv, bench, browser, crash, doors, gpu, homeassistant, soak, thorough]
linters:
  default: standard
  enable: [bodyclose, copyloopvar, depguard, errorlint, gocritic, misspell, nilerr, nolintlint, revive, unconvert, unparam, usestdlibvars]
  settings:
    misspell:
      locale: UK
      mode: restricted
      ignore-rules: [mosquitto]
    depguard:
      rules:
        face-imports-nothing:
          files: ["**/face/*.go", "!$test"]
          allow: [$gostd]
        opencv-stays-in-the-child:
          files: ["!**/cmd/lintel-capture/**"]
          deny: [{pkg: gocv.io, desc: only lintel-capture links OpenCV}]
        stages-know-no-agent:
          files: ["**/capture/**", "**/inference/**", "**/store/**", "**/firmware/**", "!$test"]
          deny: [{pkg: lintel/agent, desc: the agent uses the stages}]
        inference-knows-no-people:
          files: ["**/capture/**", "**/inference/**", "!$test"]
          deny: [{pkg: lintel/store, desc: only the agent knows people}]
        capture-and-store-run-no-network:
          files: ["**/capture/**", "**/store/**", "!$test"]
          deny: [{pkg: lintel/inference, desc: frames and templates cross as values of package face}]
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
