#!/bin/sh
# Prints the door and the person of each fresh grant. Arguments go to mosquitto_sub: -h HOST -u USER -P PASSWORD
mosquitto_sub "$@" -t 'lintel/+/granted' |
	jq --unbuffered -r 'select(.expires | (.[:19] + "Z" | fromdate) + ("0" + .[19:23] | tonumber) - now | . > 0 and . < 5)
		| "\(.door) \(.person.name // .by)"'
