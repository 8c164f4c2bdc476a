blueprint:
  name: Act when Lintel recognises somebody
  description: >-
    Runs actions when a camera recognises a person, whose name is `{{ person }}` in them.
    Being recognised is not being allowed in, so use it for lights and greetings, and not for locks.
  domain: automation
  input:
    recognition:
      name: Camera
      description: The camera's recognition entity.
      selector:
        entity:
          filter:
            domain: event
            integration: mqtt
    people:
      name: People
      description: Their names as they are enrolled. Leave it empty for everyone.
      default: []
      selector:
        text:
          multiple: true
    actions:
      name: Actions
      selector:
        action:

variables:
  people: !input people

triggers:
  - trigger: state
    entity_id: !input recognition
    not_to: [unavailable, unknown]

conditions:
  - "{{ trigger.to_state.attributes.event_type == 'match' }}"
  # An entity that becomes available again shows its last event, however old.
  - "{{ now() < as_datetime(trigger.to_state.attributes.expires) }}"
  - "{{ not people or trigger.to_state.attributes.person.name in people }}"

actions:
  - variables:
      person: "{{ trigger.to_state.attributes.person.name }}"
  - sequence: !input actions

mode: parallel
