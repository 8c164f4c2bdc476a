blueprint:
  name: Unlock a smart lock when Lintel grants
  description: Unlocks a lock of Home Assistant's when one of Lintel's doors lets somebody in. A late grant does nothing.
  domain: automation
  input:
    device:
      name: Device
      description: Lintel's `device`, which is the board's host name unless it is set.
      selector:
        text:
    door:
      name: Door
      description: The door's name in Lintel's configuration.
      selector:
        text:
    lock:
      name: Lock
      description: It has to lock again by itself.
      selector:
        entity:
          filter:
            domain: lock

trigger_variables:
  device: !input device
variables:
  door: !input door

triggers:
  - trigger: mqtt
    topic: "lintel/{{ device }}/granted"

conditions:
  - "{{ trigger.payload_json.door == door | string }}"
  # Were the lock Lintel's own, each unlock would cause the next.
  - "{{ trigger.payload_json.get('by') != 'mqtt' }}"
  # An expiry far ahead means that a clock is wrong.
  - "{{ now() < as_datetime(trigger.payload_json.expires) < now() + timedelta(seconds=5) }}"

actions:
  - action: lock.unlock
    target:
      entity_id: !input lock

max_exceeded: silent
