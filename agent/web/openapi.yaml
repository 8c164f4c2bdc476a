openapi: 3.0.3
info:
  title: Lintel
  version: "1"
  description: |
    Everything that the console does. `x-role` is the least role that may make a call: a viewer reads, an operator also
    enrols and edits people, and an admin also changes cameras, settings, accounts and tokens. `anyone` needs no sign-in.

    A browser holds a cookie from `POST /api/v1/session`; calls that change something are refused if they come from another
    origin. A program sends a token. Every failure is an `Error`, whose message is fit to show. JSON bodies take no unknown keys.

    The calls under /api/v1/recognition, /detection and /verification follow CompreFace's contract, and are not described here.
security: [{token: []}, {key: []}, {cookie: []}]
paths:
  /healthz:
    get:
      summary: Whether all is well, and nothing more
      x-role: anyone
      security: []
      responses:
        "200": {$ref: "#/components/responses/Text"}
        "503": {$ref: "#/components/responses/Text"}
  /metrics:
    get:
      summary: Prometheus metrics, which hold no person's name
      x-role: viewer
      responses:
        "200": {$ref: "#/components/responses/Text"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/openapi.yaml:
    get:
      summary: This file
      x-role: viewer
      responses:
        "200": {description: The contract., content: {application/yaml: {}}}
        default: {$ref: "#/components/responses/Error"}

  /api/v1/welcome:
    post:
      summary: Use the one-time link /#/welcome/CODE
      description: Creates an admin of that name, or gives the one who exists a new password, and signs in. A refused name or password does not use the code up.
      x-role: anyone
      security: []
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [code, name, password]
              properties: {code: {type: string}, name: {type: string}, password: {$ref: "#/components/schemas/Password"}}
      responses:
        "200": {$ref: "#/components/responses/Caller"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/session:
    get:
      summary: Who am I
      x-role: viewer
      responses:
        "200": {$ref: "#/components/responses/Caller"}
        default: {$ref: "#/components/responses/Error"}
    post:
      summary: Sign in
      x-role: anyone
      security: []
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: object, required: [name, password], properties: {name: {type: string}, password: {type: string}}}
      responses:
        "200": {$ref: "#/components/responses/Caller"}
        default: {$ref: "#/components/responses/Error"}
    delete:
      summary: Sign out, which also ends this sign-in's streams
      x-role: viewer
      responses:
        "204": {description: Done.}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/session/password:
    put:
      summary: Change my password, and end my other sign-ins
      x-role: viewer
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: object, required: [current, password], properties: {current: {type: string}, password: {$ref: "#/components/schemas/Password"}}}
      responses:
        "204": {description: Done.}
        default: {$ref: "#/components/responses/Error"}

  /api/v1/accounts:
    get:
      summary: List the accounts
      x-role: admin
      responses:
        "200":
          description: By name.
          content:
            application/json:
              schema: {type: object, required: [accounts], properties: {accounts: {type: array, items: {$ref: "#/components/schemas/Holder"}}}}
        default: {$ref: "#/components/responses/Error"}
    post:
      summary: Add an account
      x-role: admin
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [name, role, password]
              properties: {name: {type: string}, role: {$ref: "#/components/schemas/Role"}, password: {$ref: "#/components/schemas/Password"}}
      responses:
        "201": {description: The account., content: {application/json: {schema: {$ref: "#/components/schemas/Holder"}}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/accounts/{account}:
    parameters: [{name: account, in: path, required: true, description: Its id., schema: {type: string}}]
    patch:
      summary: Change an account's role or password, and end its sign-ins
      description: The last admin stays one.
      x-role: admin
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: object, properties: {role: {$ref: "#/components/schemas/Role"}, password: {$ref: "#/components/schemas/Password"}}}
      responses:
        "200": {description: The account., content: {application/json: {schema: {$ref: "#/components/schemas/Holder"}}}}
        default: {$ref: "#/components/responses/Error"}
    delete:
      summary: Remove an account, unless it is the last admin
      x-role: admin
      responses:
        "204": {description: Done.}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/tokens:
    get:
      summary: List the tokens
      x-role: admin
      responses:
        "200":
          description: By name.
          content:
            application/json:
              schema: {type: object, required: [tokens], properties: {tokens: {type: array, items: {$ref: "#/components/schemas/Holder"}}}}
        default: {$ref: "#/components/responses/Error"}
    post:
      summary: Make a token, which is shown this once
      x-role: admin
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: object, required: [name, role], properties: {name: {type: string}, role: {$ref: "#/components/schemas/Role"}}}
      responses:
        "201":
          description: The token.
          content:
            application/json:
              schema:
                type: object
                required: [id, name, role, created, token]
                properties:
                  id: {type: string}
                  name: {type: string}
                  role: {$ref: "#/components/schemas/Role"}
                  created: {type: string, format: date-time}
                  token: {type: string}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/tokens/{token}:
    parameters: [{name: token, in: path, required: true, description: Its id., schema: {type: string}}]
    delete:
      summary: Revoke a token, and end its streams
      x-role: admin
      responses:
        "204": {description: Done.}
        default: {$ref: "#/components/responses/Error"}

  /api/v1/people:
    get:
      summary: Search the people, in order of name
      x-role: viewer
      parameters:
        - {name: q, in: query, description: "Part of a name. Case and accents do not count.", schema: {type: string}}
        - {name: offset, in: query, schema: {type: integer, minimum: 0}}
        - $ref: "#/components/parameters/Limit"
      responses:
        "200":
          description: One page.
          content:
            application/json:
              schema:
                type: object
                required: [people, total]
                properties:
                  people: {type: array, items: {$ref: "#/components/schemas/Person"}}
                  total: {type: integer, description: How many fit the search.}
        default: {$ref: "#/components/responses/Error"}
    post:
      summary: Enrol photos under a name, new or known
      description: A request holds at most 25 MB and 32 files. Each file gets its own result. To choose a face or to force, send that file again.
      x-role: operator
      requestBody:
        required: true
        content:
          multipart/form-data:
            schema:
              type: object
              required: [name, file]
              properties:
                name: {type: string}
                file: {type: array, items: {type: string, format: binary}}
                face: {type: integer, description: "Which of several faces, counting from 1."}
                force: {type: boolean, description: Enrol in spite of a doubt.}
      responses:
        "200":
          description: In the order of the files.
          content:
            application/json:
              schema: {type: object, required: [results], properties: {results: {type: array, items: {$ref: "#/components/schemas/Enrolled"}}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/people/{person}:
    parameters: [{$ref: "#/components/parameters/Person"}]
    get:
      summary: One person, with their templates
      x-role: viewer
      responses:
        "200":
          description: The person.
          content:
            application/json:
              schema:
                type: object
                required: [id, name, created, templates]
                properties:
                  id: {type: string}
                  name: {type: string}
                  created: {type: string, format: date-time}
                  templates: {type: array, items: {$ref: "#/components/schemas/Template"}}
        default: {$ref: "#/components/responses/Error"}
    patch:
      summary: Rename a person, to a name that nobody has
      x-role: operator
      requestBody:
        required: true
        content: {application/json: {schema: {type: object, required: [name], properties: {name: {type: string}}}}}
      responses:
        "200": {description: The person., content: {application/json: {schema: {$ref: "#/components/schemas/Person"}}}}
        default: {$ref: "#/components/responses/Error"}
    delete:
      summary: Erase a person, their crops included
      x-role: operator
      responses:
        "204": {description: Done.}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/people/{person}/crop:
    parameters: [{$ref: "#/components/parameters/Person"}]
    get:
      summary: The crop of a person's best template
      x-role: viewer
      responses:
        "200": {$ref: "#/components/responses/JPEG"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/people/{person}/templates/{template}:
    parameters: [{$ref: "#/components/parameters/Person"}, {$ref: "#/components/parameters/Template"}]
    delete:
      summary: Remove a template
      description: A person who is left with none stays listed, and is not recognised.
      x-role: operator
      responses:
        "204": {description: Done.}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/people/{person}/templates/{template}/crop:
    parameters: [{$ref: "#/components/parameters/Person"}, {$ref: "#/components/parameters/Template"}]
    get:
      summary: The picture that a template was made from
      x-role: viewer
      responses:
        "200": {$ref: "#/components/responses/JPEG"}
        default: {$ref: "#/components/responses/Error"}

  /api/v1/access:
    get:
      summary: The doors' names, and the groups, rules and holidays
      x-role: viewer
      responses:
        "200": {description: All of them., content: {application/json: {schema: {$ref: "#/components/schemas/Policy"}}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/access/groups:
    post:
      summary: Add a group
      x-role: admin
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Group"}}}}
      responses:
        "201": {description: The group., content: {application/json: {schema: {$ref: "#/components/schemas/Group"}}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/access/groups/{group}:
    parameters: [{name: group, in: path, required: true, description: Its id or its name., schema: {type: string}}]
    put:
      summary: Rename a group
      x-role: admin
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Group"}}}}
      responses:
        "200": {description: The group., content: {application/json: {schema: {$ref: "#/components/schemas/Group"}}}}
        default: {$ref: "#/components/responses/Error"}
    delete:
      summary: Remove a group, and its rules
      x-role: admin
      responses:
        "204": {description: Done.}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/access/rules:
    post:
      summary: Add a rule
      x-role: admin
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Rule"}}}}
      responses:
        "201": {description: The rule., content: {application/json: {schema: {$ref: "#/components/schemas/Rule"}}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/access/rules/{rule}:
    parameters: [{name: rule, in: path, required: true, description: Its id or its name., schema: {type: string}}]
    put:
      summary: Replace a rule
      x-role: admin
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Rule"}}}}
      responses:
        "200": {description: The rule., content: {application/json: {schema: {$ref: "#/components/schemas/Rule"}}}}
        default: {$ref: "#/components/responses/Error"}
    delete:
      summary: Remove a rule
      x-role: admin
      responses:
        "204": {description: Done.}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/access/holidays:
    post:
      summary: Add a holiday
      x-role: admin
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Holiday"}}}}
      responses:
        "201": {description: The holiday., content: {application/json: {schema: {$ref: "#/components/schemas/Holiday"}}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/access/holidays/{holiday}:
    parameters: [{name: holiday, in: path, required: true, description: Its id or its name., schema: {type: string}}]
    put:
      summary: Replace a holiday
      x-role: admin
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Holiday"}}}}
      responses:
        "200": {description: The holiday., content: {application/json: {schema: {$ref: "#/components/schemas/Holiday"}}}}
        default: {$ref: "#/components/responses/Error"}
    delete:
      summary: Remove a holiday
      x-role: admin
      responses:
        "204": {description: Done.}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/access/people:
    post:
      summary: Add a person who has no face
      x-role: operator
      requestBody: {required: true, content: {application/json: {schema: {type: object, required: [name], properties: {name: {type: string}, permit: {$ref: "#/components/schemas/PermitEdit"}}}}}}
      responses:
        "201": {description: Their permit., content: {application/json: {schema: {$ref: "#/components/schemas/Permit"}}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/access/lock-outs:
    delete:
      summary: Give every person and keypad all their tries at a PIN again
      x-role: operator
      responses:
        "204": {description: Done.}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/access/import:
    post:
      summary: Add and change people from a CSV file, all of them or none
      description: >
        The body is the file as it was saved, of up to 15 MB. A failure's message has a line for each bad row, and names
        the command's flags, which are these parameters.
      x-role: admin
      parameters:
        - {name: dry_run, in: query, schema: {type: boolean}}
        - {name: dates, in: query, schema: {type: string, enum: [dmy, mdy, ymd]}}
        - {name: encoding, in: query, description: Of a file that is not Unicode., example: windows-1252, schema: {type: string}}
        - {name: column, in: query, description: HEADING=COLUMN or HEADING=ignore. Repeat it for several., schema: {type: array, items: {type: string}}}
      requestBody: {required: true, content: {text/csv: {}}}
      responses:
        "200": {description: What changed or would change., content: {application/json: {schema: {$ref: "#/components/schemas/Imported"}}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/access/export:
    get:
      summary: Everyone as a CSV file that imports again
      x-role: admin
      responses:
        "200": {description: "The file, with card numbers and without PINs.", content: {text/csv: {}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/people/{person}/permit:
    parameters: [{$ref: "#/components/parameters/Person"}]
    get:
      summary: What a person holds
      x-role: viewer
      responses:
        "200": {description: Their permit., content: {application/json: {schema: {$ref: "#/components/schemas/Permit"}}}}
        default: {$ref: "#/components/responses/Error"}
    patch:
      summary: Change a person's groups, doors, cards, dates, suspension or consent
      description: >
        Enrolment gives no door, and records no consent. Follow it with `{"add": {"doors": ["front"]}, "consent": {"how": "written"}}`.
      x-role: operator
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/PermitEdit"}}}}
      responses:
        "200": {description: Their permit., content: {application/json: {schema: {$ref: "#/components/schemas/Permit"}}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/people/{person}/export:
    parameters: [{$ref: "#/components/parameters/Person"}]
    get:
      summary: All that is held on one person, for them to read
      x-role: admin
      responses:
        "200": {description: "Their record, consent, access, pictures, events and changes.", content: {application/zip: {}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/people/{person}/face:
    parameters: [{$ref: "#/components/parameters/Person"}]
    delete:
      summary: Erase the face of someone whose consent has ended, without waiting for the week
      description: Someone who has a card, or a PIN that opens alone, is kept under a new id. Anyone else is removed.
      x-role: operator
      responses:
        "200": {description: Erased., content: {application/json: {schema: {type: object, properties: {kept: {$ref: "#/components/schemas/Person"}}}}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/consents:
    get:
      summary: The consent of everyone who has a face or a record, in order of name
      x-role: viewer
      parameters:
        - {name: state, in: query, schema: {type: array, items: {$ref: "#/components/schemas/ConsentState"}}}
        - {name: offset, in: query, schema: {type: integer, minimum: 0}}
        - $ref: "#/components/parameters/Limit"
      responses:
        "200": {description: One page., content: {application/json: {schema: {$ref: "#/components/schemas/Consents"}}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/consents/texts:
    get:
      summary: Every text that people could agree to
      x-role: viewer
      responses:
        "200":
          description: The last is the current one.
          content: {application/json: {schema: {type: object, required: [texts], properties: {texts: {type: array, items: {$ref: "#/components/schemas/ConsentText"}}}}}}
        default: {$ref: "#/components/responses/Error"}
    post:
      summary: Set the text that people agree to from now on
      x-role: admin
      requestBody: {required: true, content: {application/json: {schema: {type: object, required: [text], properties: {text: {type: string, description: Up to 16 KB.}}}}}}
      responses:
        "201": {description: The text., content: {application/json: {schema: {$ref: "#/components/schemas/ConsentText"}}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/retention:
    get:
      summary: For how long things are kept, and who is about to be erased
      x-role: viewer
      parameters: [{name: person, in: query, description: Only the person of this id., schema: {type: string}}]
      responses:
        "200": {description: The settings and the people., content: {application/json: {schema: {$ref: "#/components/schemas/Retention"}}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/people/{person}/pin:
    parameters: [{$ref: "#/components/parameters/Person"}]
    put:
      summary: Give a person a PIN, and end their lock-out
      description: >
        Send either `pin`, of 4 to 12 digits, or `draw` to have Lintel choose one that opens alone.
      x-role: operator
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {pin: {type: string}, draw: {type: boolean}}}}}}
      responses:
        "200": {description: What the PIN is good for., content: {application/json: {schema: {$ref: "#/components/schemas/NewPIN"}}}}
        default: {$ref: "#/components/responses/Error"}
    delete:
      summary: Take a person's PIN away
      x-role: operator
      responses:
        "204": {description: Done.}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/people/{person}/explain:
    parameters: [{$ref: "#/components/parameters/Person"}]
    get:
      summary: Whether a person may open a door, and why
      x-role: viewer
      parameters:
        - {name: door, in: query, required: true, schema: {type: string}}
        - {name: at, in: query, description: "2027-01-31T17:00, `sat 17:00` or 17:00 in the site's zone, or RFC 3339. Without it, now.", schema: {type: string}}
      responses:
        "200": {description: The decision., content: {application/json: {schema: {$ref: "#/components/schemas/Explanation"}}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/clock:
    get:
      summary: The site's time, and whether doors trust it
      x-role: viewer
      responses:
        "200": {description: The clock., content: {application/json: {schema: {$ref: "#/components/schemas/Clock"}}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/clock/confirm:
    post:
      summary: Confirm the clock until the next boot
      description: >
        Send the time on your own clock. If the board's differs by more than two minutes, the answer is `conflict`.
      x-role: admin
      requestBody: {required: true, content: {application/json: {schema: {type: object, required: [time], properties: {time: {type: string, format: date-time}}}}}}
      responses:
        "200": {description: The clock., content: {application/json: {schema: {$ref: "#/components/schemas/Clock"}}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/identify:
    post:
      summary: Name the faces in a photo. It causes no event.
      x-role: viewer
      requestBody:
        required: true
        content: {multipart/form-data: {schema: {type: object, required: [file], properties: {file: {type: string, format: binary}}}}}
      responses:
        "200":
          description: The largest face first.
          content:
            application/json:
              schema:
                type: object
                required: [faces]
                properties:
                  faces:
                    type: array
                    items:
                      type: object
                      required: [box, person, score, live, masked, reason]
                      properties:
                        box: {$ref: "#/components/schemas/Box"}
                        person: {type: object, nullable: true, required: [id, name], properties: {id: {type: string}, name: {type: string}}}
                        score: {type: number}
                        live: {type: number}
                        masked: {type: boolean}
                        reason: {type: string, description: Why there is no person.}
                        pose: {$ref: "#/components/schemas/Pose"}
                        attentive: {type: boolean}
                        infrared: {type: boolean}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/verify:
    post:
      summary: Say whether two photos show the same person
      x-role: viewer
      requestBody:
        required: true
        content:
          multipart/form-data:
            schema: {type: object, required: [file], properties: {file: {type: array, minItems: 2, maxItems: 2, items: {type: string, format: binary}}}}
      responses:
        "200":
          description: The answer.
          content: {application/json: {schema: {type: object, required: [same, score], properties: {same: {type: boolean}, score: {type: number}}}}}
        default: {$ref: "#/components/responses/Error"}

  /api/v1/events:
    get:
      summary: Past events, the newest first
      x-role: viewer
      parameters:
        - $ref: "#/components/parameters/OfPerson"
        - $ref: "#/components/parameters/OfCamera"
        - $ref: "#/components/parameters/OfDoor"
        - $ref: "#/components/parameters/OfType"
        - $ref: "#/components/parameters/Since"
        - $ref: "#/components/parameters/Until"
        - $ref: "#/components/parameters/Before"
        - $ref: "#/components/parameters/Limit"
      responses:
        "200":
          description: One page.
          content:
            application/json:
              schema:
                type: object
                required: [events]
                properties:
                  events: {type: array, items: {$ref: "#/components/schemas/Event"}}
                  next: {$ref: "#/components/schemas/Next"}
                  incomplete: {type: boolean, description: Some events could not be read.}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/events/stream:
    get:
      summary: Events from now on, as server-sent messages whose data is an Event
      x-role: viewer
      parameters:
        - $ref: "#/components/parameters/OfPerson"
        - $ref: "#/components/parameters/OfCamera"
        - $ref: "#/components/parameters/OfDoor"
        - $ref: "#/components/parameters/OfType"
      responses:
        "200": {description: The stream., content: {text/event-stream: {}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/events/export:
    get:
      summary: All the events that fit, the oldest first, as a download
      description: A cell that a spreadsheet would take for a formula begins with an apostrophe.
      x-role: viewer
      parameters:
        - $ref: "#/components/parameters/OfPerson"
        - $ref: "#/components/parameters/OfCamera"
        - $ref: "#/components/parameters/OfDoor"
        - $ref: "#/components/parameters/OfType"
        - $ref: "#/components/parameters/Since"
        - $ref: "#/components/parameters/Until"
        - {name: format, in: query, schema: {type: string, enum: [csv, jsonl], default: csv}}
      responses:
        "200": {description: The file., content: {text/csv: {}, application/x-ndjson: {}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/events/verify:
    get:
      summary: Check that no event or change has been altered or removed (docs/audit.md)
      x-role: admin
      parameters: [{name: seal, in: query, description: That of an earlier answer., schema: {type: string}}]
      responses:
        "200":
          description: The verdict.
          content:
            application/json:
              schema:
                type: object
                required: [intact, events, changes, seal, gap_count]
                properties:
                  intact: {type: boolean}
                  events: {type: integer}
                  changes: {type: integer}
                  seal: {type: string}
                  findings:
                    type: array
                    items:
                      type: object
                      required: [problem, of, message]
                      properties:
                        problem: {type: string, enum: [altered, inserted, missing, replaced, unreadable]}
                        of: {type: string, enum: [events, changes]}
                        from: {type: integer}
                        to: {type: integer}
                        message: {type: string}
                        found: {type: string, format: date-time}
                  omitted: {type: integer, description: Findings beyond the first hundred.}
                  gap_count: {type: integer}
                  gaps:
                    type: array
                    items:
                      type: object
                      required: [seq, time, reason]
                      properties: {seq: {type: integer}, time: {type: string, format: date-time}, reason: {type: string}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/events/{event}/crop:
    parameters: [{name: event, in: path, required: true, description: Its id., schema: {type: string}}]
    get:
      summary: The face of an event whose `crop` is true
      x-role: viewer
      responses:
        "200": {$ref: "#/components/responses/JPEG"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/changes:
    get:
      summary: Who changed what, the newest first
      x-role: admin
      parameters: [{$ref: "#/components/parameters/Before"}, {$ref: "#/components/parameters/Limit"}]
      responses:
        "200":
          description: One page.
          content:
            application/json:
              schema:
                type: object
                required: [changes]
                properties:
                  changes: {type: array, items: {$ref: "#/components/schemas/Change"}}
                  next: {$ref: "#/components/schemas/Next"}
        default: {$ref: "#/components/responses/Error"}

  /api/v1/cameras:
    get:
      summary: List the cameras
      x-role: viewer
      responses:
        "200":
          description: Those of the file or flags first.
          content:
            application/json:
              schema: {type: object, required: [cameras], properties: {cameras: {type: array, items: {$ref: "#/components/schemas/Camera"}}}}
        default: {$ref: "#/components/responses/Error"}
    post:
      summary: Add a network camera, which starts at once
      description: It needs `name` and `url`.
      x-role: admin
      requestBody: {$ref: "#/components/requestBodies/CameraEdit"}
      responses:
        "201": {$ref: "#/components/responses/Camera"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/camera-test:
    post:
      summary: Try a network camera without saving it
      description: With the `name` of a camera that exists, the other keys are tried as changes to it. The test takes up to 20 s.
      x-role: admin
      requestBody: {$ref: "#/components/requestBodies/CameraEdit"}
      responses:
        "200":
          description: What was found, good or bad.
          content:
            application/json:
              schema:
                type: object
                required: [ok, message]
                properties:
                  ok: {type: boolean, description: Whether pictures came.}
                  step: {type: string, description: The step that failed.}
                  message: {type: string, description: What was found and what to do.}
                  width: {type: integer}
                  height: {type: integer}
                  faces: {type: string, enum: [none, too_small, large_enough], description: "With `none`, somebody should stand where visitors will."}
                  face_width: {type: integer, description: The widest face seen.}
                  min_face: {type: integer, description: The width that is needed.}
                  picture: {type: string, format: byte, description: A JPEG of the stream.}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/cameras/{camera}:
    parameters: [{$ref: "#/components/parameters/Camera"}]
    patch:
      summary: Change the keys that are given
      description: The name cannot change. A new `url` or `fingerprint` drops the stored password, so give that again.
      x-role: admin
      requestBody: {$ref: "#/components/requestBodies/CameraEdit"}
      responses:
        "200": {$ref: "#/components/responses/Camera"}
        default: {$ref: "#/components/responses/Error"}
    delete:
      summary: Remove a camera whose url is not locked
      x-role: admin
      responses:
        "204": {description: Done.}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/cameras/{camera}/enrol:
    parameters: [{$ref: "#/components/parameters/Camera"}]
    post:
      summary: Enrol whoever stands before a camera
      description: |
        The answer is one line of JSON, a Guidance, about five times a second. The last line has `result`, after 30 s at most.
        Closing the request before that enrols nobody.
      x-role: operator
      requestBody:
        required: true
        content: {application/json: {schema: {type: object, required: [name], properties: {name: {type: string}, force: {type: boolean}}}}}
      responses:
        "200": {description: The lines., content: {application/x-ndjson: {schema: {$ref: "#/components/schemas/Guidance"}}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/cameras/{camera}/whep:
    parameters: [{$ref: "#/components/parameters/Camera"}]
    post:
      summary: Start a WebRTC preview, by WHEP
      x-role: viewer
      requestBody: {required: true, content: {application/sdp: {}}}
      responses:
        "201": {description: "The answer. Location names the session.", content: {application/sdp: {}}}
        default: {$ref: "#/components/responses/Preview"}
    get:
      summary: Check that the WHEP endpoint is there
      x-role: viewer
      responses:
        "204": {description: It is.}
        default: {$ref: "#/components/responses/Preview"}
    options:
      summary: Ask what the WHEP endpoint takes
      x-role: viewer
      responses:
        "200": {description: Accept-Post names the type of an offer.}
        default: {$ref: "#/components/responses/Preview"}
  /api/v1/cameras/{camera}/whep/{session}:
    parameters: [{$ref: "#/components/parameters/Camera"}, {name: session, in: path, required: true, schema: {type: string}}]
    patch:
      summary: Send a preview more ICE candidates
      x-role: viewer
      requestBody: {required: true, content: {application/trickle-ice-sdpfrag: {}}}
      responses:
        "204": {description: Done.}
        default: {$ref: "#/components/responses/Preview"}
    delete:
      summary: End a preview
      x-role: viewer
      responses:
        "200": {description: Done.}
        default: {$ref: "#/components/responses/Preview"}
  /api/v1/cameras/{camera}/mjpeg:
    parameters: [{$ref: "#/components/parameters/Camera"}]
    get:
      summary: The preview as MJPEG
      x-role: viewer
      responses:
        "200": {description: The stream., content: {multipart/x-mixed-replace: {}}}
        default: {$ref: "#/components/responses/Preview"}
  /api/v1/cameras/{camera}/snapshot:
    parameters: [{$ref: "#/components/parameters/Camera"}]
    get:
      summary: The newest frame
      x-role: viewer
      responses:
        "200": {$ref: "#/components/responses/JPEG"}
        default: {$ref: "#/components/responses/Preview"}
  /api/v1/cameras/{camera}/scenes:
    parameters: [{$ref: "#/components/parameters/Camera"}]
    get:
      summary: The boxes and names to draw over the preview, as server-sent messages
      x-role: viewer
      responses:
        "200": {description: The stream., content: {text/event-stream: {}}}
        default: {$ref: "#/components/responses/Preview"}

  /api/v1/doors:
    get:
      summary: List the doors, in the file's order
      x-role: viewer
      responses:
        "200": {$ref: "#/components/responses/Doors"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/doors/stream:
    get:
      summary: The doors now and at each change, as server-sent messages whose data is that of the list
      x-role: viewer
      responses:
        "200": {description: The stream., content: {text/event-stream: {}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/doors/{door}/unlock:
    parameters: [{$ref: "#/components/parameters/Door"}]
    post:
      summary: Unlock a door for its usual time
      description: It is `forbidden` without the door's `remote_unlock`, and a `conflict` in lockdown, in shadow mode or at a panel.
      x-role: operator
      responses:
        "200": {$ref: "#/components/responses/Doors"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/doors/{door}/lock:
    parameters: [{$ref: "#/components/parameters/Door"}]
    post:
      summary: End a grant's unlock, and the stay-open hours
      x-role: operator
      responses:
        "200": {$ref: "#/components/responses/Doors"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/doors/{door}/lockdown:
    parameters: [{$ref: "#/components/parameters/Door"}]
    put:
      summary: Begin a lockdown at one door
      x-role: operator
      responses:
        "200": {$ref: "#/components/responses/Doors"}
        default: {$ref: "#/components/responses/Error"}
    delete:
      summary: End it
      x-role: admin
      responses:
        "200": {$ref: "#/components/responses/Doors"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/lockdown:
    put:
      summary: Begin a lockdown at every door
      x-role: operator
      responses:
        "200": {$ref: "#/components/responses/Doors"}
        default: {$ref: "#/components/responses/Error"}
    delete:
      summary: End it at every door
      x-role: admin
      responses:
        "200": {$ref: "#/components/responses/Doors"}
        default: {$ref: "#/components/responses/Error"}

  /api/v1/fleet:
    get:
      summary: The site that this device is part of, if any (docs/fleet.md)
      x-role: viewer
      responses:
        "200": {$ref: "#/components/responses/Fleet"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/fleet/init:
    post:
      summary: Found a site, with this device as its manager
      x-role: admin
      responses:
        "200": {$ref: "#/components/responses/Fleet"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/fleet/invitations:
    post:
      summary: Make a code with which one device can join
      x-role: admin
      responses:
        "201":
          description: The code, which is not shown again.
          content: {application/json: {schema: {type: object, required: [code, expires], properties: {code: {type: string}, expires: {type: string, format: date-time}}}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/fleet/join:
    post:
      summary: Join a site as a plain door
      x-role: admin
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [code]
              properties:
                code: {type: string}
                erase: {type: boolean, description: Agrees to the loss of the people and rules that this device has.}
      responses:
        "200": {$ref: "#/components/responses/Fleet"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/fleet/leave:
    post:
      summary: Leave the site
      x-role: admin
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [people]
              properties:
                people: {type: string, enum: [erase, keep], description: What becomes of them here. Only a manager may keep them.}
      responses:
        "200": {$ref: "#/components/responses/Fleet"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/fleet/devices/{device}/promote:
    parameters: [{$ref: "#/components/parameters/Device"}]
    post:
      summary: Make a plain door a manager
      x-role: admin
      responses:
        "200": {$ref: "#/components/responses/Fleet"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/fleet/devices/{device}/expel:
    parameters: [{$ref: "#/components/parameters/Device"}]
    post:
      summary: Shut a device out for good
      x-role: admin
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                keep: {type: array, items: {type: string}, description: The devices that an expelled manager invited go with it unless they are named here.}
      responses:
        "200": {$ref: "#/components/responses/Fleet"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/fleet/lockdown:
    put:
      summary: Begin a lockdown of the whole site
      x-role: operator
      responses:
        "200": {$ref: "#/components/responses/Fleet"}
        default: {$ref: "#/components/responses/Error"}
    delete:
      summary: End it
      x-role: admin
      responses:
        "200": {$ref: "#/components/responses/Fleet"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/fleet/events:
    get:
      summary: The newest events of every device that fit
      x-role: viewer
      description: Only at a manager. For older ones, ask again with `until`. A door may be given as lobby/front.
      parameters:
        - {name: device, in: query, schema: {type: string}}
        - $ref: "#/components/parameters/OfPerson"
        - $ref: "#/components/parameters/OfCamera"
        - $ref: "#/components/parameters/OfDoor"
        - $ref: "#/components/parameters/OfType"
        - $ref: "#/components/parameters/Since"
        - $ref: "#/components/parameters/Until"
        - $ref: "#/components/parameters/Limit"
      responses:
        "200":
          description: The newest first, by the clocks of their devices.
          content:
            application/json:
              schema:
                type: object
                required: [events, more, missing]
                properties:
                  events: {type: array, items: {$ref: "#/components/schemas/Event"}}
                  more: {type: boolean}
                  missing:
                    type: array
                    description: The devices that did not answer, or not in full.
                    items: {type: object, required: [device, reason], properties: {device: {type: string}, reason: {type: string}}}
        default: {$ref: "#/components/responses/Error"}

  /api/v1/settings:
    get:
      summary: The settings that the console edits
      x-role: viewer
      responses:
        "200": {$ref: "#/components/responses/Settings"}
        default: {$ref: "#/components/responses/Error"}
    patch:
      summary: Change the settings that are given
      x-role: admin
      requestBody:
        required: true
        content: {application/json: {schema: {type: object, properties: {stranger_crops: {type: boolean}}}}}
      responses:
        "200": {$ref: "#/components/responses/Settings"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/system:
    get:
      summary: Health, speed and versions
      x-role: viewer
      responses:
        "200": {description: The state., content: {application/json: {schema: {$ref: "#/components/schemas/System"}}}}
        default: {$ref: "#/components/responses/Error"}

  /api/v1/update:
    get:
      summary: The running version, what the feed offers, and how the latest update stands
      description: The daemon restarts during an update, so poll this and bear with failures, until `busy` is false.
      x-role: admin
      responses:
        "200": {$ref: "#/components/responses/Update"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/update/check:
    post:
      summary: Ask the feed now
      x-role: admin
      responses:
        "200": {$ref: "#/components/responses/Update"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/update/install:
    post:
      summary: Begin to install what the feed offers
      x-role: admin
      responses:
        "200": {$ref: "#/components/responses/Update"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/update/bundle:
    post:
      summary: Install this bundle
      description: It is answered once the bundle has been refused, or its trial has begun.
      x-role: admin
      requestBody:
        required: true
        content: {application/octet-stream: {schema: {type: string, format: binary}}}
      responses:
        "200": {$ref: "#/components/responses/Update"}
        default: {$ref: "#/components/responses/Error"}

components:
  securitySchemes:
    token: {type: http, scheme: bearer}
    key: {type: apiKey, in: header, name: x-api-key}
    cookie: {type: apiKey, in: cookie, name: lintel, description: "Its name ends with the port, so that two on one host do not clash."}
  parameters:
    Person: {name: person, in: path, required: true, description: Their id., schema: {type: string}}
    Template: {name: template, in: path, required: true, description: Its id., schema: {type: string}}
    Camera: {name: camera, in: path, required: true, description: Its name., schema: {type: string}}
    Door: {name: door, in: path, required: true, description: Its name., schema: {type: string}}
    Device: {name: device, in: path, required: true, description: Its name or id., schema: {type: string}}
    Limit: {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 50}}
    Before: {name: before, in: query, description: The `next` of the page before., schema: {type: integer}}
    OfPerson: {name: person, in: query, description: Their id., schema: {type: string}}
    OfCamera: {name: camera, in: query, schema: {type: string}}
    OfDoor: {name: door, in: query, schema: {type: string}}
    OfType: {name: type, in: query, description: Repeat it for several., schema: {type: array, items: {$ref: "#/components/schemas/EventType"}}}
    Since: {name: since, in: query, description: "RFC 3339, or a form of docs/audit.md.", schema: {type: string}}
    Until: {name: until, in: query, description: As since., schema: {type: string}}
  requestBodies:
    CameraEdit:
      required: true
      content:
        application/json:
          schema:
            type: object
            properties:
              name: {type: string}
              url: {type: string, description: "rtsp://, rtsps://, http:// or https://"}
              user: {type: string}
              password: {type: string}
              fingerprint: {type: string, description: The SHA-256 of a self-signed certificate to trust.}
              min_face: {type: integer, description: "From 24 to 1000 pixels, or 0 for the usual."}
              zone: {$ref: "#/components/schemas/Zone"}
              night_match: {type: boolean}
              rotate: {type: integer, enum: [0, 90, 180, 270], description: Degrees clockwise. The zone and all boxes are of the turned picture.}
              mirror: {type: boolean, description: "Swaps left and right, after rotating."}
  responses:
    Update:
      description: The state of updates.
      content:
        application/json:
          schema:
            type: object
            required: [running, busy, feed, last]
            properties:
              running: {type: object, required: [version, system, arch], properties: {version: {type: string}, system: {type: string}, arch: {type: string}}}
              unavailable: {type: string, description: "Why no bundle can be installed here, if none can."}
              busy: {type: boolean}
              percent: {type: integer, description: "How much of the feed's bundle has arrived, while it does."}
              feed:
                type: object
                required: [set]
                properties:
                  set: {type: boolean}
                  checked: {type: string, format: date-time}
                  offers: {type: string, description: "A newer version, if there is one."}
                  fault: {type: string}
              last:
                type: object
                description: The latest update. Empty if there has been none.
                properties:
                  stage: {type: string, enum: [verifying, trial, going_back, installed, went_back, refused]}
                  version: {type: string}
                  began: {type: string, format: date-time}
                  reason: {type: string}
    Error: {description: A failure., content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}}
    Preview: {description: A failure., content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}, text/plain: {}}}
    Text: {description: Plain text., content: {text/plain: {}}}
    JPEG: {description: The picture., content: {image/jpeg: {}}}
    Caller: {description: Who is signed in., content: {application/json: {schema: {$ref: "#/components/schemas/Caller"}}}}
    Camera: {description: The camera., content: {application/json: {schema: {$ref: "#/components/schemas/Camera"}}}}
    Doors:
      description: The doors concerned, as they now are.
      content: {application/json: {schema: {type: object, required: [doors], properties: {doors: {type: array, items: {$ref: "#/components/schemas/Door"}}}}}}
    Fleet: {description: The site as it now stands., content: {application/json: {schema: {$ref: "#/components/schemas/Fleet"}}}}
    Settings:
      description: The settings.
      content:
        application/json:
          schema:
            type: object
            required: [stranger_crops, locked]
            properties:
              stranger_crops: {type: boolean, description: Whether events without a person keep a crop too. Turning it off erases those.}
              locked: {$ref: "#/components/schemas/Locked"}
  schemas:
    Error:
      type: object
      required: [error, message]
      properties:
        error:
          type: string
          description: With the statuses 400, 401, 403, 404, 409, 413, 429, 503 and 500, in that order. A wrong current password is `forbidden`.
          enum: [invalid, signed_out, forbidden, not_found, conflict, too_large, too_many, unavailable, failed]
        message: {type: string}
    Role: {type: string, enum: [viewer, operator, admin]}
    Password: {type: string, minLength: 8, maxLength: 256}
    Next: {type: integer, description: The `before` of the next page. The last page has none.}
    Locked: {type: array, items: {type: string}, description: The keys that the file or a flag sets. They cannot be changed here.}
    Box: {type: array, minItems: 4, maxItems: 4, items: {type: integer}, description: "x, y, width and height."}
    Pose: {type: object, description: In degrees., properties: {yaw: {type: number}, pitch: {type: number}, roll: {type: number}}}
    Zone:
      type: object
      description: Edges as shares of the picture, from 0 to 1. All zero is the whole picture.
      required: [left, top, right, bottom]
      properties: {left: {type: number}, top: {type: number}, right: {type: number}, bottom: {type: number}}
    Caller:
      type: object
      required: [kind, name, role]
      properties:
        kind: {type: string, enum: [account, token, command, site]}
        id: {type: string, description: Of the account or token.}
        name: {type: string, description: For a command this is the system's user.}
        role: {$ref: "#/components/schemas/Role"}
    Holder:
      type: object
      description: An account or a token.
      required: [id, name, role, created]
      properties: {id: {type: string}, name: {type: string}, role: {$ref: "#/components/schemas/Role"}, created: {type: string, format: date-time}}
    Person:
      type: object
      required: [id, name, templates]
      properties: {id: {type: string}, name: {type: string}, templates: {type: integer}}
    Template:
      type: object
      required: [id, added, quality, width, masked, grey]
      properties:
        id: {type: string}
        added: {type: string, format: date-time}
        quality: {type: number, description: From 0 to 1.}
        width: {type: integer, description: Of the face in its picture.}
        masked: {type: boolean}
        grey: {type: boolean}
    Names: {type: array, items: {type: string}}
    Date: {type: string, description: "2027-01-31 or `2027-01-31 17:00` in the site's zone, or empty for none. A whole day counts as within a permit."}
    Group:
      type: object
      required: [name]
      properties: {id: {type: string}, name: {type: string}, members: {type: integer, readOnly: true, description: Only in the list.}}
    Rule:
      type: object
      required: [name, group, doors, hours]
      properties:
        id: {type: string}
        name: {type: string}
        group: {type: string, description: Its id. A request may give its name.}
        doors: {$ref: "#/components/schemas/Names"}
        hours: {type: string, example: "mon-fri 08:00-18:00, sat 22:00-02:00, holidays 10:00-12:00"}
    Holiday:
      type: object
      required: [name, from]
      properties: {id: {type: string}, name: {type: string}, from: {type: string, format: date}, until: {type: string, format: date}, yearly: {type: boolean}}
    Policy:
      type: object
      required: [doors, groups, rules, holidays]
      properties:
        doors: {$ref: "#/components/schemas/Names"}
        groups: {type: array, items: {$ref: "#/components/schemas/Group"}}
        rules: {type: array, items: {$ref: "#/components/schemas/Rule"}}
        holidays: {type: array, items: {$ref: "#/components/schemas/Holiday"}}
    Permit:
      type: object
      required: [person, groups, doors, cards, from, until, suspended, pin, locked_out, consent, consents, withheld]
      properties:
        person: {$ref: "#/components/schemas/Person"}
        groups: {$ref: "#/components/schemas/Names"}
        doors: {type: array, items: {type: string}, description: "Their own, at any hour."}
        cards: {type: array, items: {type: string}, description: "A viewer sees each as `[card]`. The first is the one sent to a panel."}
        from: {$ref: "#/components/schemas/Date"}
        until: {$ref: "#/components/schemas/Date"}
        suspended: {type: boolean}
        pin: {type: string, enum: [none, second_factor, alone]}
        locked_out: {type: boolean}
        consent: {$ref: "#/components/schemas/ConsentState"}
        consents: {type: array, items: {$ref: "#/components/schemas/Consent"}, description: The last one counts.}
        withheld: {type: boolean, description: Whether their face goes unrecognised for lack of consent.}
    ConsentState: {type: string, enum: [none, given, ending, expired, withdrawn], description: "`ending`: within 30 days."}
    ConsentEdit:
      type: object
      description: Adds an entry to their record. Unless it is a withdrawal, it needs `how`.
      properties:
        withdrawn: {type: boolean}
        how: {type: string, enum: [written, electronic, spoken]}
        date: {type: string, description: When they said so. The default is today.}
        until: {$ref: "#/components/schemas/Date"}
        text: {type: string, description: "A text's id, or its first 8 characters or more. The default is the current text."}
        guardian: {type: string}
    Consent:
      type: object
      required: [date]
      properties:
        withdrawn: {type: boolean}
        date: {$ref: "#/components/schemas/Date"}
        how: {type: string, enum: [written, electronic, spoken]}
        text: {type: string, description: The id of the text that they agreed to.}
        until: {$ref: "#/components/schemas/Date"}
        guardian: {type: string}
        by: {type: string, description: "Who recorded it, such as `account owner`."}
        recorded: {type: string, format: date-time}
    Consents:
      type: object
      required: [people, total, counts]
      properties:
        people:
          type: array
          items:
            type: object
            required: [person, state]
            properties:
              person: {$ref: "#/components/schemas/Person"}
              state: {$ref: "#/components/schemas/ConsentState"}
              latest: {$ref: "#/components/schemas/Consent"}
        total: {type: integer, description: How many fit the query.}
        counts: {type: object, additionalProperties: {type: integer}, description: "Of everyone, by state."}
    ConsentText:
      type: object
      required: [id, added, text]
      properties:
        id: {type: string, description: The first 32 hexadecimal digits of the text's SHA-256.}
        added: {type: string, format: date-time}
        text: {type: string}
    Retention:
      type: object
      required: [require_consent, event_days, crop_days, unseen_days, expired_days, due, total]
      properties:
        require_consent: {type: boolean}
        event_days: {type: integer, description: 0 is no limit.}
        crop_days: {type: integer, description: 0 keeps none.}
        unseen_days: {type: integer, description: 0 is no limit.}
        expired_days: {type: integer, description: 0 is no limit.}
        paused: {type: string, description: Why the hours are not being counted here.}
        total: {type: integer}
        due:
          type: array
          description: The soonest 1,000.
          items:
            type: object
            required: [person, cause, hours_left]
            properties:
              person: {$ref: "#/components/schemas/Person"}
              cause: {type: string, enum: [no_consent, expired, unseen]}
              hours_left: {type: integer, description: Of running on a trusted clock.}
    Lists:
      type: object
      properties:
        groups: {$ref: "#/components/schemas/Names"}
        doors: {$ref: "#/components/schemas/Names"}
        cards: {$ref: "#/components/schemas/Names"}
    PermitEdit:
      type: object
      description: What is left out stays. A list replaces the permit's; then come `remove` and `add`.
      properties:
        groups: {$ref: "#/components/schemas/Names"}
        doors: {$ref: "#/components/schemas/Names"}
        cards: {$ref: "#/components/schemas/Names"}
        remove: {$ref: "#/components/schemas/Lists"}
        add: {$ref: "#/components/schemas/Lists"}
        from: {$ref: "#/components/schemas/Date"}
        until: {$ref: "#/components/schemas/Date"}
        suspended: {type: boolean}
        consent: {$ref: "#/components/schemas/ConsentEdit"}
    NewPIN:
      type: object
      required: [alone]
      properties:
        pin: {type: string, description: The PIN that was drawn. It cannot be read again.}
        alone: {type: boolean, description: Whether it opens with no other factor.}
        warning: {type: string, description: Why it does not.}
    Explanation:
      type: object
      required: [granted, door, at, why]
      properties:
        granted: {type: boolean}
        rule: {type: string}
        reason: {type: string, enum: [unknown_person, suspended, no_consent, not_yet_valid, expired, no_rule, out_of_hours, holiday, clock_untrusted]}
        door: {type: string}
        at: {type: string, format: date-time}
        why: {type: string}
        note: {type: string, description: "Warns that the clock is not trusted now, or that their face is not recognised."}
    Imported:
      type: object
      required: [dry_run, added, changed, unchanged, new_groups, rows]
      properties:
        dry_run: {type: boolean}
        added: {type: integer}
        changed: {type: integer}
        unchanged: {type: integer}
        new_groups: {$ref: "#/components/schemas/Names"}
        rows:
          type: array
          description: The first 200 that add or change someone.
          items:
            type: object
            required: [line, name, new, changes]
            properties: {line: {type: integer}, name: {type: string}, new: {type: boolean}, changes: {$ref: "#/components/schemas/Names"}}
    Clock:
      type: object
      required: [time, time_zone, trusted, matters]
      properties:
        time: {type: string, format: date-time}
        time_zone: {type: string}
        trusted: {type: boolean}
        source: {type: string, enum: [ntp, rtc, admin]}
        matters: {type: boolean, description: Whether anything at a door depends on the time.}
    Enrolled:
      type: object
      required: [outcome]
      properties:
        file: {type: string}
        outcome:
          type: string
          description: "`already`: this picture was enrolled before. `several`: choose one of `faces`. `doubt`: `force` overrides it."
          enum: [enrolled, already, several, doubt, refused]
        person: {$ref: "#/components/schemas/Person"}
        added: {type: array, items: {type: string}, description: The ids of the new templates.}
        warning: {type: string, description: Names a look-alike.}
        message: {type: string, description: Why it was not enrolled.}
        reason: {type: string, description: "The flaw, as in events, or no_face."}
        faces:
          type: array
          description: From left to right.
          items:
            type: object
            required: [box, crop]
            properties: {box: {$ref: "#/components/schemas/Box"}, crop: {type: string, format: byte, description: A JPEG.}}
        width: {type: integer, description: "Of the upright, perhaps shrunk, picture in which the boxes lie."}
        height: {type: integer}
    Guidance:
      type: object
      required: [views, needed]
      properties:
        views: {type: integer, description: Good views so far.}
        needed: {type: integer}
        reason: {type: string, description: "Why this frame was of no use: a flaw as in events, no_face or several."}
        advice: {type: string, description: "A few words for the person, such as \"Come closer\"."}
        result: {$ref: "#/components/schemas/Enrolled"}
    EventType: {type: string, enum: [match, unknown, spoof, unusable, granted, denied, door, health]}
    Event:
      type: object
      description: As on MQTT (docs/events.md), with `crop` added. A removed person has an empty name.
      required: [v, id, type, time, expires, device, crop]
      properties:
        v: {type: integer}
        id: {type: string}
        type: {$ref: "#/components/schemas/EventType"}
        time: {type: string, format: date-time}
        expires: {type: string, format: date-time}
        device: {type: string}
        boot: {type: string, description: New at each start of Lintel.}
        seq: {type: integer, description: Its place in the journal.}
        camera: {type: string}
        track: {type: integer}
        frame: {type: integer}
        box: {$ref: "#/components/schemas/Box"}
        person: {type: object, required: [id, name], properties: {id: {type: string}, name: {type: string}}}
        score: {type: number}
        live: {type: number}
        masked: {type: boolean}
        template: {type: string, description: The one that a match was made with.}
        pose: {$ref: "#/components/schemas/Pose"}
        attentive: {type: boolean}
        infrared: {type: boolean}
        door: {type: string}
        method: {type: string, enum: [face, card, pin, face_and_pin, face_and_card, remote]}
        rule: {type: string}
        by: {type: string, description: Who asked for a remote unlock.}
        change: {type: string, description: What happened to a door.}
        state: {$ref: "#/components/schemas/DoorState"}
        shadow: {type: boolean}
        fault: {type: string}
        active: {type: boolean}
        reason: {type: string}
        crop: {type: boolean, description: Whether a crop is kept.}
    Fleet:
      type: object
      required: [device, running, connected, joining, lockdown, people, devices, problems]
      properties:
        role: {$ref: "#/components/schemas/DeviceRole"}
        site: {type: string, description: Its id. Both are absent on a device that is in no site.}
        device: {type: string, description: This one's name.}
        running: {type: boolean}
        connected: {type: boolean}
        joining: {type: boolean, description: This device does not yet have all that the site holds.}
        lockdown: {type: boolean}
        people: {type: integer}
        devices: {type: array, items: {$ref: "#/components/schemas/Device"}}
        problems: {type: array, items: {type: string}}
    DeviceRole: {type: string, enum: [founder, manager, door, expelled]}
    Device:
      type: object
      description: A manager hears from all, and a plain door only from managers.
      required: [id, name, role, this, doors, in_step, heard, stale, unconfirmed]
      properties:
        id: {type: string}
        name: {type: string}
        role: {$ref: "#/components/schemas/DeviceRole"}
        this: {type: boolean}
        invited_by: {type: string}
        doors: {type: array, items: {type: string}}
        in_step: {type: boolean}
        heard: {type: integer, description: "Seconds ago, or -1 if not since this daemon started."}
        stale: {type: integer, description: "Seconds since it was last in step, or -1 likewise."}
        unconfirmed: {type: array, items: {type: string}, description: The ids of removed people whom it may still hold.}
    Change:
      type: object
      required: [time, by, action]
      properties:
        time: {type: string, format: date-time}
        by: {$ref: "#/components/schemas/Caller"}
        action: {type: string, description: "Such as person.enrol, person.rename, template.remove, camera.change, token.revoke, model.add or gallery.reembed."}
        person: {type: object, description: The name is empty once they are removed., required: [id, name], properties: {id: {type: string}, name: {type: string}}}
        detail: {type: string, description: "The camera, account, token, template, model or keys concerned."}
    Camera:
      type: object
      required: [name, url, has_password, min_face, zone, night_match, rotate, mirror, locked, state, width, height, frames, dropped, restarts]
      properties:
        name: {type: string}
        url: {type: string, description: Without anything that could be a secret. Sending it back unchanged keeps the real one.}
        user: {type: string}
        has_password: {type: boolean}
        fingerprint: {type: string}
        min_face: {type: integer, description: 0 follows the system's `min_face`.}
        zone: {$ref: "#/components/schemas/Zone"}
        night_match: {type: boolean}
        rotate: {type: integer, enum: [0, 90, 180, 270]}
        mirror: {type: boolean}
        locked: {$ref: "#/components/schemas/Locked"}
        state: {type: string, enum: [starting, live, fault]}
        fault: {type: string}
        width: {type: integer}
        height: {type: integer}
        frames: {type: integer}
        dropped: {type: integer}
        restarts: {type: integer}
        hardware_decoding: {type: boolean, description: Present while the board's decoder does the work.}
    Door:
      type: object
      required: [name, asks, shadow, remote_unlock, has, state]
      properties:
        name: {type: string}
        camera: {type: string}
        asks: {type: string, enum: [face, face_and_pin, face_and_card, any]}
        warning: {type: string, description: What the owner must know about that choice.}
        shadow: {type: boolean}
        remote_unlock: {type: boolean}
        has: {type: object, description: "What is wired: lock, panel, reader, contact, exit, tamper, fire and button.", additionalProperties: {type: boolean}}
        state: {$ref: "#/components/schemas/DoorState"}
        fault: {type: string}
    DoorState:
      type: object
      required: [locked, open, forced_open, held_open, tamper, fire, lockdown, stay_open]
      properties:
        locked: {type: boolean}
        open: {type: boolean}
        forced_open: {type: boolean}
        held_open: {type: boolean}
        tamper: {type: boolean}
        fire: {type: boolean}
        lockdown: {type: boolean}
        stay_open: {type: boolean}
    System:
      type: object
      required: [device, started, people, security, min_face, board, versions, broker, stages, faults, memory, viewers]
      properties:
        device: {type: string}
        started: {type: string, format: date-time}
        people: {type: integer}
        security: {type: string, enum: [relaxed, standard, strict]}
        min_face: {type: integer}
        board: {type: object, description: What the kernel does not tell is absent., properties: {model: {type: string}, celsius: {type: number}}}
        versions: {type: array, items: {type: object, required: [name, version], properties: {name: {type: string}, version: {type: string}}}}
        broker:
          type: object
          required: [address, embedded, connected, waiting]
          properties:
            address: {type: string}
            embedded: {type: boolean}
            connected: {type: boolean}
            waiting: {type: integer, description: Events that it has yet to take.}
        stages:
          type: array
          description: The networks that the cameras have run, in the pipeline's order.
          items:
            type: object
            required: [stage, model, runs, milliseconds]
            properties:
              stage: {type: string, enum: [detect, landmarks, mask, embed, liveness]}
              model: {type: string}
              runs: {type: integer}
              milliseconds: {type: number, description: The median of the latest runs.}
        networks:
          type: array
          description: What runs each network, at each size. The size is 0 for a detector that has yet to run.
          items:
            type: object
            required: [network, width, height, form, threads, delegate]
            properties:
              network: {type: string}
              width: {type: integer}
              height: {type: integer}
              form: {type: string, enum: [float, fp16, dynamic, full]}
              threads: {type: integer}
              delegate: {type: string, description: "cpu, gpu, nnapi or a plugin's path."}
              device: {type: string}
              operators: {type: integer}
              operators_delegated: {type: integer, description: The CPU runs the rest.}
              gap: {type: number, description: How far the delegate's answers were from the CPU's in its trial.}
              reason: {type: string, description: Why the delegate does not run it.}
        faults:
          type: array
          items:
            type: object
            required: [fault, reason, since]
            properties: {fault: {type: string}, camera: {type: string}, door: {type: string}, reason: {type: string}, since: {type: string, format: date-time}}
        memory: {type: integer, description: The daemon's resident bytes.}
        viewers: {type: integer, description: Previews being watched.}
