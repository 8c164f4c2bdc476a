// A person's cards and PIN.

import { api } from '../public/api.js';
import { h } from '../public/dom.js';
import { explain, field } from '../public/form.js';
import { ask, dialog } from '../ui/dialog.js';
import { button, card, row, select, symbol } from '../ui/parts.js';
import { toast } from '../ui/toast.js';

/** @typedef {import('../public/api.js').Schemas['Permit']} Permit */

const pins = { none: 'None', second_factor: 'With a face', alone: 'Opens alone' };

/**
 * @param {Permit} permit
 * @param {boolean} editor Only an editor is told the cards' numbers.
 * @param {() => void} reload
 * @returns {HTMLElement}
 */
export function credentialsCard({ person, cards, pin, locked_out }, editor, reload) {
  const params = { person: person.id };

  function addCard() {
    const [number, numberField] = cardField('Card');
    number.required = true;
    ask({
      title: 'Add a card',
      content: [numberField],
      verb: 'Add the card',
      submit: () => api('patch', 'people/{person}/permit', { params, body: { add: { cards: [number.value] } } }).then(reload),
    });
  }

  const removeCard = (/** @type {string} */ number) => ask({
    title: 'Take this card away?',
    content: [h('p', {}, h('strong', {}, number), ' will open nothing from now.')],
    verb: 'Remove the card',
    danger: true,
    submit: () => api('patch', 'people/{person}/permit', { params, body: { remove: { cards: [number] } } }).then(reload),
  });

  const removePIN = () => ask({
    title: 'Take their PIN away?',
    content: [h('p', {}, 'Without one they cannot open a door that asks for a face and a PIN.')],
    verb: 'Remove the PIN',
    danger: true,
    submit: () => api('delete', 'people/{person}/pin', { params }).then(reload),
  });

  const cardRow = (/** @type {string} */ number, /** @type {number} */ i) => row(symbol('card', 'good'), editor ? number : 'A card',
    i === 0 && cards.length > 1 ? 'The one that is sent to a panel' : editor && 'Card',
    editor && button('Remove', () => removeCard(number), { class: 'plain', ariaLabel: `Remove the card ${number}` }));

  return card('Cards and PIN', editor && button('Add a card', addCard, { icon: 'plus' }),
    h('ul', { class: 'rows' },
      ...cards.map(cardRow),
      !cards.length && row(symbol('card', 'neutral'), 'Cards', 'None'),
      row(symbol('keypad', pin === 'none' ? 'neutral' : 'good'), 'PIN', pins[pin],
        editor && button(pin === 'none' ? 'Set' : 'Change', () => setPIN(person.id, reload), { class: 'plain', ariaLabel: 'Set a PIN' }),
        editor && pin !== 'none' && button('Remove', removePIN, { class: 'plain', ariaLabel: 'Remove their PIN' }))),
    locked_out && h('p', { class: 'notice warn' }, 'Too many wrong PINs have locked them out. They get another try every 15 minutes, or all of them with a new PIN.'),
    locked_out && editor && h('div', { class: 'actions' }, button('End all lock-outs', () => endLockOuts(reload))));
}

/**
 * @param {string} label
 * @returns {[HTMLInputElement, HTMLElement]} The input for a card's number, and its field.
 */
export function cardField(label) {
  const input = h('input', { name: 'card', autocomplete: 'off', autocapitalize: 'none', spellcheck: false });
  return [input, field(label, input, 'Facility and number, as in 212:7041, or the long number on the card, as in 0013900673.')];
}

/** @param {() => void} done */
export function endLockOuts(done) {
  ask({
    title: 'End all lock-outs?',
    content: [h('p', {}, 'Every person and every keypad gets all their tries at a PIN again. So does anyone who has been guessing.')],
    verb: 'End the lock-outs',
    submit: async () => {
      await api('delete', 'access/lock-outs');
      toast('The lock-outs have ended.');
      done();
    },
  });
}

/**
 * @param {string} person
 * @param {() => void} reload
 */
function setPIN(person, reload) {
  const source = select('source', [['draw', 'Lintel draws one'], ['choose', 'They choose one']]);
  // As a password field, it would be saved and filled in as the operator's own.
  const digits = h('input', { name: 'pin', class: 'secret', inputMode: 'numeric', autocomplete: 'off', pattern: '[0-9]{4,12}', title: '4 to 12 digits' });
  const digitsField = field('PIN', digits, '4 to 12 digits. With fewer than six it serves only beside a face.');
  function adjust() {
    digits.required = source.value === 'choose';
    digitsField.hidden = digits.disabled = !digits.required;
  }
  source.onchange = adjust;
  adjust();
  ask({
    title: 'Set a PIN',
    content: [field('Who picks it', source, 'A drawn PIN is harder to guess than a chosen one.'), digitsField],
    verb: 'Set the PIN',
    submit: async () => {
      const { pin, warning } = await api('put', 'people/{person}/pin', { params: { person }, body: digits.required ? { pin: digits.value } : { draw: true } });
      reload();
      if (!pin && !warning) return toast('The PIN is set.');
      dialog('The PIN is set',
        pin && h('p', { class: 'figure' }, pin),
        pin && h('p', { class: 'quiet' }, 'Tell them now. It cannot be shown again. At the keypad, they press # after it.'),
        warning && h('p', { class: 'notice warn' }, explain(warning)));
    },
  });
}
