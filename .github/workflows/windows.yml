# The Windows tests, on Windows PowerShell 5.1 and the real Task Scheduler, with nothing replaced.
name: windows

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: windows-${{ github.ref }}
  cancel-in-progress: true

jobs:
  windows:
    runs-on: windows-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with: { node-version: 22 }
      # A root may lie only in directories that Administrators or the system own, and a user's TEMP is the user's.
      - run: New-Item -ItemType Directory C:\tests; icacls C:\tests /setowner '*S-1-5-32-544'
      - run: node scripts/test.mjs provider\windows
        env:
          TEMP: C:\tests
          TMP: C:\tests
          WHOLE_HOST_SUITE: "1"
