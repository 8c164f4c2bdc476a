name: Lintel
slug: lintel
version: '@VERSION@'
description: Face recognition for doors
arch: [aarch64, amd64]
# The live preview needs the host's own addresses.
host_network: true
webui: https://[HOST]:[PORT:8470]/
services: ['mqtt:want']
map: ['addon_config:rw']
video: true
uart: true
# The gallery is copied while nothing writes to it.
backup: cold
backup_exclude: [cache]
timeout: 20
options:
  supervisor_broker: true
schema:
  supervisor_broker: bool
