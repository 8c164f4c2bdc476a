// Events in plain words.

import { explain } from '../public/form.js';
import { describeAtDoor } from './door-words.js';

/** @typedef {import('../public/api.js').Schemas} Schemas */
/**
 * @typedef {object} Description
 * @property {string} title
 * @property {string} [cause] Why a door did what it did.
 * @property {string} [advice]
 * @property {import('../ui/parts.js').Tone} tone
 * @property {import('../ui/icons.js').IconName} icon
 */

/** @type {Record<Schemas['EventType'], string>} */
export const typeNames = {
  match: 'Recognised',
  unknown: 'Not enrolled',
  spoof: 'Possible photo or screen',
  unusable: 'No good view',
  granted: 'Let in',
  denied: 'Denied',
  door: 'Changes at a door',
  health: 'Health',
};

/** @type {Record<string, [title: string, advice: string] | undefined>} */
const reasons = {
  too_small: ['Face too small', 'Move the camera closer, or use a larger stream.'],
  cut_off: ['Face cut off', 'Aim the camera so that whole faces are in view.'],
  turned: ['Face turned away', 'Mount the camera at eye height, facing the way that people come.'],
  too_dark: ['Face too dark', 'Light faces from the front, or turn on backlight compensation.'],
  too_bright: ['Face too bright', 'Lower the camera’s exposure.'],
  blurred: ['Face blurred', 'Check the focus and the lens, or add light.'],
  obscured: ['Face obscured', 'Uncover the face, or improve the light.'],
  infrared: ['Seen in night mode', 'Without colour, a face cannot be told from a photo. Add a light.'],
  outside_zone: ['Outside the zone', 'Widen the camera’s zone if this face should count.'],
  too_brief: ['Seen too briefly', 'Face the camera a moment longer.'],
  uncertain: ['Uncertain', 'Enrol a better photo, and check for a person enrolled twice.'],
};

/** @type {Record<string, [began: string, ended: string] | undefined>} */
const faults = {
  camera: ['Camera not working', 'Camera working again'],
  broker: ['MQTT broker out of reach', 'MQTT broker back'],
  gallery: ['People cannot be matched', 'People can be matched again'],
  journal: ['Events cannot be saved', 'Events are saved again'],
  gap: ['Events may be missing here', 'Events are saved again'],
  clock: ['The clock is not confirmed', 'The clock no longer keeps anyone out'],
  disk: ['Changes cannot be saved', 'Changes are saved again'],
  recovery: ['Damaged data was repaired', 'The repair has been noted'],
  lock_outs: ['Wrong PINs cannot be saved', 'Wrong PINs are saved again'],
  retention: ['What is due cannot be erased', 'What is due is erased again'],
  lockdown: ['A lockdown cannot be saved', 'The lockdown is saved'],
  site: ['The site is not in step', 'The site is in step again'],
  site_clash: ['Two managers’ changes clash', 'The clash is settled'],
  site_crops: ['Some faces cannot be recognised here yet', 'All the site’s faces can be recognised here'],
  configuration: ['The configuration was not taken', 'The configuration is taken'],
  renamed: ['A door seems to have been renamed', 'The renamed door has its people again'],
  records: ['The embedded broker is full', 'The embedded broker has been emptied'],
  power: ['The power supply is too weak', 'The power supply is enough again'],
  heat: ['The board is too hot', 'The board has cooled'],
  delegate: ['The accelerator is not in use', 'The accelerator is in use again'],
};

/** @type {Record<string, string | undefined>} The parts of a door, by their keys. */
const parts = {
  lock: 'Lock', relay: 'Relay', reader: 'Reader', contact: 'Door contact', exit: 'Exit button', fire: 'Fire input', tamper: 'Tamper switch', button: 'Bell',
  doorbell: 'Doorbell', indicator: 'Indicator', buzzer: 'Buzzer', wiegand_out: 'Line to the panel', osdp: 'Line to the panel',
};

/**
 * @param {string} fault
 * @param {boolean} [active]
 * @returns {string}
 */
export function faultTitle(fault, active = true) {
  if (parts[fault]) return `${parts[fault]} ${active ? 'not working' : 'working again'}`;
  return faults[fault]?.[active ? 0 : 1] ?? `${active ? 'Fault' : 'Fault ended'}: ${fault}`;
}

/**
 * @param {Schemas['Event']} event
 * @returns {Description}
 */
export function describe(event) {
  const { type, person, reason = '', fault = '', active = false } = event;
  switch (type) {
    case 'granted':
    case 'denied':
    case 'door':
      return describeAtDoor(event);
    case 'match':
      return { title: person?.name || 'A removed person', tone: person?.name ? 'good' : 'neutral', icon: 'person' };
    case 'spoof':
      return { title: typeNames.spoof, advice: 'The face did not look live, so nobody was named.', tone: 'bad', icon: 'alert' };
    case 'unusable': {
      const [title, advice] = reasons[reason] ?? [typeNames.unusable, reason];
      return { title, advice, tone: 'neutral', icon: 'hidden' };
    }
    case 'health':
      return { title: faultTitle(fault, active), advice: reason && explain(reason), tone: active ? 'bad' : 'good', icon: active ? 'alert' : 'check' };
    default:
      return { title: typeNames[type] ?? type, tone: 'warn', icon: 'person' };
  }
}
