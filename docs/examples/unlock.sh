#!/bin/sh
# Unlocks a door: unlock.sh DEVICE DOOR. Further arguments go to mosquitto_pub.
topic="lintel/$1/door/$2/set"
shift 2
jq -cn '{action: "unlock", id: "\(now)", expires: (now + 5 | todate)}' | mosquitto_pub "$@" -t "$topic" -s
