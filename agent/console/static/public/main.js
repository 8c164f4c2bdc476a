// Signs in, then loads the rest of the console, which the server keeps from strangers.

import { api, Refusal, signedOut } from './api.js';
import { h } from './dom.js';
import { signIn, unavailable, welcome } from './gate.js';

const welcomeCode = () => /^#\/welcome\/(.+)/.exec(location.hash)?.[1];

async function identify() {
  const code = welcomeCode();
  if (code) {
    const caller = await welcome(code);
    history.replaceState(null, '', '#/');
    return caller;
  }
  return api('get', 'session').catch((error) => {
    if (error instanceof Refusal && error.status === 401) return signIn();
    throw error;
  });
}

/** @param {string} href */
function loadStyles(href) {
  return new Promise((onload, onerror) => document.head.append(h('link', { rel: 'stylesheet', href, onload, onerror })));
}

// A link pasted into an open tab changes only the hash.
addEventListener('hashchange', () => welcomeCode() && location.reload());

try {
  const me = await identify();
  addEventListener(signedOut, () => location.reload(), { once: true });
  const [{ start }] = await Promise.all([import('../shell.js'), loadStyles('console.css')]);
  start(me);
} catch (error) {
  unavailable(error);
}
