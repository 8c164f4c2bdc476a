// The small pieces that pages are made of.

import { h } from '../public/dom.js';
import { busy, field } from '../public/form.js';
import { icon } from './icons.js';
import { complain, toast } from './toast.js';

/** @typedef {import('../public/dom.js').Child} Child */
/** @typedef {import('./icons.js').IconName} IconName */
/** @typedef {'good' | 'warn' | 'bad' | 'neutral'} Tone */
/** @typedef {{class?: string, icon?: IconName, ariaLabel?: string}} Look */

/**
 * @param {string} title
 * @param {...Child} actions
 * @returns {HTMLElement}
 */
export function heading(title, ...actions) {
  return h('div', { class: 'heading' }, h('h1', {}, title), h('div', { class: 'actions' }, ...actions));
}

/**
 * @param {string} label
 * @param {string} href
 * @returns {HTMLElement} The way up to a list.
 */
export function back(label, href) {
  return h('a', { class: 'back', href }, icon('back'), label);
}

/**
 * @param {string} title
 * @param {Child} action
 * @param {...Child} content
 * @returns {HTMLElement}
 */
export function card(title, action, ...content) {
  return h('section', { class: 'card stack' }, h('div', { class: 'heading' }, h('h2', {}, title), action), ...content);
}

/**
 * Stands where there is nothing to show, and says what to do next.
 * @param {IconName} name
 * @param {string} title
 * @param {string} advice
 * @param {...Child} actions
 * @returns {HTMLElement}
 */
export function empty(name, title, advice, ...actions) {
  return h('div', { class: 'empty' }, symbol(name, 'neutral'), h('h2', {}, title), h('p', { class: 'quiet' }, advice), h('div', { class: 'actions' }, ...actions));
}

/**
 * A button whose failure is shown to the user.
 * @param {string} label
 * @param {() => unknown} action
 * @param {Look} [look]
 * @returns {HTMLButtonElement}
 */
export function button(label, action, { icon: name, ...look } = {}) {
  const element = h('button', { type: 'button', ...look }, name && icon(name), label);
  element.onclick = () => busy(element, action).catch(complain);
  return element;
}

/**
 * A link that looks like a button.
 * @param {string} label
 * @param {string} href
 * @param {Look} [look]
 * @returns {HTMLAnchorElement}
 */
export function link(label, href, { icon: name, ...look } = {}) {
  return h('a', { href, ...look, class: `button ${look.class ?? ''}` }, name && icon(name), label);
}

/**
 * @param {[label: string, href: string, current: boolean][]} choices
 * @returns {HTMLElement}
 */
export function tabs(choices) {
  return h('nav', { class: 'tabs' }, ...choices.map(([label, href, current]) => h('a', { href, ariaCurrent: current ? 'page' : 'false' }, label)));
}

/**
 * @param {string} name
 * @param {[value: string, label: string][]} options
 * @param {string | null} [value]
 * @returns {HTMLSelectElement}
 */
export function select(name, options, value) {
  return h('select', { name }, ...options.map(([each, label]) => new Option(label, each, false, each === value)));
}

/**
 * @param {string} text
 * @param {Tone} tone
 * @returns {HTMLElement}
 */
export function badge(text, tone) {
  return h('span', { class: `badge ${tone}` }, text);
}

/**
 * @param {IconName} name
 * @param {Tone} tone
 * @returns {HTMLElement} An icon on a tile, the size of a face.
 */
export function symbol(name, tone) {
  return h('span', { class: `tile ${tone}` }, icon(name));
}

/**
 * @param {string | false | undefined} src
 * @param {string} [alt]
 * @returns {HTMLElement} A face, or an outline if there is no picture.
 */
export function portrait(src, alt = '') {
  const outline = symbol('person', 'neutral');
  if (!src) return outline;
  const image = h('img', { class: 'tile', alt, loading: 'lazy', src, onerror: () => image.replaceWith(outline) });
  return image;
}

/**
 * One line of a list of class `rows`.
 * @param {Child} lead
 * @param {Child} title
 * @param {Child} detail
 * @param {...Child} actions
 * @returns {HTMLLIElement}
 */
export function row(lead, title, detail, ...actions) {
  return h('li', {}, lead, h('div', { class: 'words' }, h('strong', {}, title), h('small', {}, detail)), h('div', { class: 'actions' }, ...actions));
}

/**
 * @param {[label: string, value: Child][]} pairs Those without a value are left out.
 * @returns {HTMLElement}
 */
export function facts(pairs) {
  return h('dl', { class: 'facts' }, ...pairs.map(([label, value]) => value && h('div', {}, h('dt', {}, label), h('dd', {}, value))));
}

/**
 * @param {string} label
 * @param {string} value
 * @param {string} hint
 * @returns {HTMLElement} A value to take elsewhere.
 */
export function copyable(label, value, hint) {
  const text = h('input', { value, readOnly: true, onfocus: () => text.select() });
  const copy = () => navigator.clipboard.writeText(value).then(() => toast(`The ${label.toLowerCase()} is copied.`));
  // Only a secure page has a clipboard.
  return h('div', { class: 'stack' }, field(label, text, hint), isSecureContext && h('div', { class: 'actions' }, button('Copy', copy)));
}

/** @returns {HTMLElement} Marks a setting that cannot be changed in the console. */
export function lockNote() {
  return h('small', { class: 'locked', title: 'Change it in the configuration file, or in the flags of lintel serve.' }, icon('lock'), 'Set on the device');
}
