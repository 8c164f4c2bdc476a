# Lintel's settings. Upgrades never touch this file.
# After a change: sudo systemctl reload lintel
# Every key is described in the manual's configuration.md.

# The console, on every network of this machine, over TLS.
listen: ':8470'

# Network cameras can also be added in the console.
#cameras:
#  - name: front
#    url: usb:0

# Without a broker of yours, an embedded one runs; see `sudo lintel broker`.
#mqtt:
#  url: mqtt://homeassistant.local
#  user: lintel
#  password: 'any text, in single quotes'
