// The fields of a camera's form.

import { h } from '../public/dom.js';
import { field } from '../public/form.js';
import { lockNote, select } from '../ui/parts.js';

/** @typedef {import('contract').components['requestBodies']['CameraEdit']['content']['application/json']} Edit */

/**
 * @param {import('../public/api.js').Schemas['Camera']} [camera] Absent for a new one.
 * @returns {{elements: import('../public/dom.js').Child[], changes: () => Edit}} Changes holds only what the user altered.
 */
export function cameraFields(camera) {
  /** @type {HTMLInputElement[]} */
  const inputs = [];

  /**
   * @param {keyof Edit} name
   * @param {string} label
   * @param {import('../public/dom.js').Props<HTMLInputElement>} props
   * @param {string} [hint]
   */
  function entry(name, label, props, hint) {
    const disabled = camera?.locked.includes(name);
    const input = h('input', { name, disabled, autocomplete: 'off', autocapitalize: 'none', spellcheck: false, ...props });
    inputs.push(input);
    return lockable(label, input, hint);
  }

  const turn = String(camera?.rotate ?? 0);
  const rotate = select('rotate', [['0', 'Not at all'], ['90', 'A quarter, clockwise'], ['180', 'Upside down'], ['270', 'A quarter, anticlockwise']], turn);
  rotate.disabled = Boolean(camera?.locked.includes('rotate'));

  const elements = [
    !camera && entry('name', 'Name', { required: true, placeholder: 'front' }, 'Events carry it, so it cannot be changed later.'),
    entry('url', 'Address', { required: true, inputMode: 'url', defaultValue: camera?.url, placeholder: 'rtsp://192.168.1.20/stream1' },
      camera?.has_password ? 'With a new address, give the password again.' : undefined),
    h('div', { class: 'columns' },
      entry('user', 'Camera’s user', { defaultValue: camera?.user }),
      entry('password', 'Camera’s password', { type: 'password', autocomplete: 'new-password', placeholder: camera?.has_password ? 'Unchanged' : '' })),
    h('details', { open: Boolean(camera) }, h('summary', {}, 'More settings'), h('div', { class: 'stack' },
      lockable('Turn the picture', rotate, 'Faces must be upright. After turning or mirroring, draw any zone again.'),
      entry('mirror', 'Mirror it', { type: 'checkbox', defaultChecked: camera?.mirror }, 'Swaps left and right, after turning.'),
      entry('min_face', 'Narrowest face, in pixels', { type: 'number', min: '24', max: '1000', placeholder: 'The usual', defaultValue: String(camera?.min_face || '') },
        'Raise it to ignore people who pass at a distance.'),
      entry('fingerprint', 'Certificate’s fingerprint', { defaultValue: camera?.fingerprint }, 'The SHA-256 to trust, for rtsps or https with a self-signed certificate.'),
      entry('night_match', 'Recognise in night mode too', { type: 'checkbox', defaultChecked: camera?.night_match },
        'In a black-and-white picture, a printed photo can pass for a person. Leave this off if a match opens a door.'))),
  ];

  const altered = (/** @type {HTMLInputElement} */ input) => input.value !== input.defaultValue && input.type !== 'checkbox' || input.checked !== input.defaultChecked;
  return {
    elements,
    changes: () => Object.fromEntries([
      ...inputs.filter(altered).map((input) => [input.name, valueOf(input)]),
      ...(rotate.value === turn ? [] : [['rotate', Number(rotate.value)]]),
    ]),
  };
}

/**
 * @param {string} label
 * @param {HTMLInputElement | HTMLSelectElement} control Disabled if it is set on the device.
 * @param {string} [hint]
 */
function lockable(label, control, hint) {
  const element = field(label, control, control.disabled ? undefined : hint);
  if (control.disabled) element.append(lockNote());
  return element;
}

/** @param {HTMLInputElement} input */
function valueOf({ type, value, checked }) {
  if (type === 'checkbox') return checked;
  if (type === 'number') return Number(value);
  return type === 'password' ? value : value.trim();
}
