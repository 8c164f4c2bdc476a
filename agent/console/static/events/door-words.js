// A door's decisions and changes in plain words.

import { line } from '../ui/format.js';

/** @typedef {import('../public/api.js').Schemas['Event']} Event */
/** @typedef {import('./words.js').Description} Description */

/** @type {Record<string, string | undefined>} */
const denials = {
  unknown: 'The face is not enrolled',
  spoof: 'The face did not look live',
  infrared: 'The face was seen in night mode',
  unknown_card: 'The card is nobody’s',
  wrong_pin: 'Wrong PIN',
  no_pin: 'They have no PIN',
  locked_out: 'Too many wrong PINs',
  no_face: 'Their face did not follow',
  wrong_method: 'The door does not ask for that',
  no_rule: 'No access',
  out_of_hours: 'Out of hours',
  holiday: 'Closed for a holiday',
  not_yet_valid: 'Not valid yet',
  expired: 'Expired',
  suspended: 'Suspended',
  no_consent: 'No consent to their face',
  unknown_person: 'They have been removed',
  clock_untrusted: 'The clock is not confirmed',
  lockdown: 'The door is in lockdown',
  no_card: 'They have no card to send to the panel',
  not_delivered: 'The panel did not take the card',
  remote_unlock_off: 'The door takes no remote unlock',
  command_malformed: 'The command lacked an id or an expiry',
  command_retained: 'The command was a retained message',
  command_repeated: 'The command had been seen before',
  command_expired: 'The command came too late',
  command_too_far_ahead: 'The command’s expiry was too far ahead',
  command_unconfirmed: 'The broker did not confirm the command',
  just_started: 'The command came just after a start',
};

/** @type {Record<NonNullable<Event['method']>, string>} */
const methods = { face: 'by face', card: 'by card', pin: 'by PIN', face_and_pin: 'by face and PIN', face_and_card: 'by face and card', remote: 'from afar' };

/** @type {Record<string, [title: string, tone: Description['tone'], icon: Description['icon']] | undefined>} */
const changes = {
  unlocked: ['Unlocked', 'neutral', 'unlock'],
  locked: ['Locked', 'neutral', 'lock'],
  opened: ['Opened', 'neutral', 'door'],
  closed: ['Closed', 'neutral', 'door'],
  exit_request: ['Exit button pressed', 'neutral', 'exit'],
  rang: ['Bell pressed', 'neutral', 'door'],
  forced_open: ['Forced open', 'bad', 'alert'],
  held_open: ['Held open too long', 'bad', 'alert'],
  tamper: ['Tampered with', 'bad', 'alert'],
  tamper_ended: ['Tamper alarm ended', 'good', 'check'],
  fire: ['Fire alarm', 'bad', 'alert'],
  fire_ended: ['Fire alarm ended', 'good', 'check'],
  lockdown: ['Lockdown began', 'warn', 'lock'],
  lockdown_ended: ['Lockdown ended', 'good', 'check'],
  stay_open: ['Staying open', 'neutral', 'unlock'],
  stay_open_ended: ['No longer staying open', 'neutral', 'lock'],
  would_grant: ['Would be let in', 'neutral', 'check'],
  sent: ['Sent to the panel', 'neutral', 'door'],
  panel_granted: ['Let in by the panel', 'good', 'check'],
  panel_denied: ['Denied by the panel', 'bad', 'close'],
};

/** @type {Record<string, string | undefined>} */
const causes = {
  'unlocked grant': 'For a grant',
  'unlocked exit': 'By the exit button',
  'unlocked fire': 'By the fire alarm',
  'locked timeout': 'Its time was up',
  'locked closed': 'The door had closed',
  'locked lockdown': 'By a lockdown',
  'locked command': 'On request',
  'locked stop': 'Lintel was stopping',
  'locked fire': 'The fire alarm had ended',
  'locked stay_open': 'Its stay-open hours had ended',
};

/**
 * @param {string} reason
 * @returns {string} As a phrase that can stand alone.
 */
export function denial(reason) {
  return denials[reason] ?? reason;
}

/**
 * @param {Event} event
 * @returns {boolean} Whether it is only a step of an ordinary passage.
 */
export function routine({ change = '' }) {
  return ['unlocked', 'locked', 'opened', 'closed'].includes(change);
}

/**
 * @param {Event} event One of granted, denied and door.
 * @returns {Description}
 */
export function describeAtDoor({ type, person, by, method, rule, change = '', reason = '', shadow }) {
  const who = person ? person.name || 'a removed person' : by?.replace(/^(account|token|command):/, '');
  const titled = (/** @type {string} */ what) => (who ? `${what}: ${who}` : what);
  const how = line(method && methods[method], shadow && 'Shadow mode');
  const right = rule === 'personal' ? 'A door of their own' : rule && `Rule “${rule}”`;
  if (type === 'granted' && method === 'remote') return { title: titled('Remote unlock'), tone: 'good', icon: 'unlock' };
  if (type === 'granted') return { title: titled('Let in'), cause: line(right, how), tone: 'good', icon: 'check' };
  if (type === 'denied') return { title: titled('Denied'), cause: line(denial(reason), how), tone: 'bad', icon: 'close' };
  const [title, tone, icon] = changes[change] ?? [change, 'neutral', 'door'];
  return { title: titled(title), cause: line(right, causes[`${change} ${reason}`] ?? reason, how), tone, icon };
}
