// The pages that need no sign-in.

import { api } from './api.js';
import { brand, fill, h } from './dom.js';
import { explain, field, form, newPassword } from './form.js';

/** @typedef {import('./api.js').Schemas['Caller']} Caller */

/** @returns {Promise<Caller>} Whoever signs in. */
export function signIn() {
  const name = nameInput('');
  const password = h('input', { name: 'password', type: 'password', autocomplete: 'current-password', required: true });
  return new Promise((resolve) => show(
    form([h('h1', {}, 'Sign in'), field('Name', name), field('Password', password)], [h('button', { class: 'primary' }, 'Sign in')],
      () => api('post', 'session', { body: { name: name.value, password: password.value } }).then(resolve)),
    'First time, or forgotten your password? Run ', h('code', {}, 'lintel sign-in'), ' on the device for a one-time link.'));
}

/**
 * @param {string} code From the one-time link.
 * @returns {Promise<Caller>} The admin that it made.
 */
export function welcome(code) {
  const name = nameInput('admin');
  const [password, passwordField] = newPassword();
  const content = [
    h('h1', {}, 'Welcome'),
    h('p', { class: 'quiet' }, 'Choose the name and password that you will sign in with.'),
    field('Name', name, 'An account that exists gets the new password.'),
    passwordField,
  ];
  return new Promise((resolve) => show(
    form(content, [h('button', { class: 'primary' }, 'Continue')],
      () => api('post', 'welcome', { body: { code, name: name.value, password: password.value } }).then(resolve)),
    'This link works once. Used it already? ', h('a', { href: './' }, 'Sign in')));
}

/** @param {unknown} error Why the console could not start. */
export function unavailable(error) {
  show(form([h('h1', {}, 'Not available'), h('p', { class: 'quiet' }, explain(error))], [h('button', { class: 'primary' }, 'Try again')],
    async () => location.reload()));
}

/** @param {string} value */
function nameInput(value) {
  return h('input', { name: 'name', value, autocomplete: 'username', autocapitalize: 'none', required: true });
}

/**
 * @param {HTMLFormElement} content
 * @param {...import('./dom.js').Child} footnote
 */
function show(content, ...footnote) {
  content.classList.add('card');
  fill(document.body, h('main', { class: 'gate' }, brand(), content, h('small', {}, ...footnote)));
  [...content.querySelectorAll('input')].find((input) => !input.value)?.focus();
}
