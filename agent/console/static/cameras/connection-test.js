// Tries a camera without saving it, and says what was found.

import { api } from '../public/api.js';
import { fill, h } from '../public/dom.js';
import { explain } from '../public/form.js';
import { jpeg } from '../ui/format.js';
import { button, facts } from '../ui/parts.js';
import { screen } from '../ui/screen.js';

const verdicts = { none: 'None seen', too_small: 'Too small', large_enough: 'Large enough' };

/**
 * @param {() => import('./fields.js').Edit} settings
 * @param {AbortSignal} signal
 * @returns {{button: HTMLElement, result: HTMLElement}}
 */
export function connectionTest(settings, signal) {
  const result = h('section', { class: 'card stack test', role: 'status', hidden: true });

  /** @param {...import('../public/dom.js').Child} content */
  function show(...content) {
    result.hidden = false;
    fill(result, h('h2', {}, 'Connection test'), ...content);
    result.scrollIntoView({ block: 'nearest' });
  }

  async function test() {
    show(h('p', { class: 'quiet' }, 'Stand where visitors will, so that your face can be measured. This takes up to 20 seconds.'), h('progress', { ariaLabel: 'Testing' }));
    try {
      const { ok, step, message, width = 0, height = 0, faces, face_width, min_face, picture } = await api('post', 'camera-test', { body: settings(), signal });
      show(
        h('p', { class: `notice ${!ok ? 'bad' : faces === 'large_enough' ? 'good' : 'warn'}` }, explain(message)),
        picture && screen({ width, height }, h('img', { src: jpeg(picture), alt: 'What the camera sees' })),
        facts([
          ['Failed at', step],
          ['Stream', width > 0 && `${width} × ${height}`],
          ['Faces', faces && verdicts[faces] + (face_width ? `: ${face_width} px, ${min_face} needed` : '')],
        ]));
    } catch (error) {
      show(h('p', { class: 'notice bad' }, explain(error)));
    }
  }
  return { button: button('Test the connection', test), result };
}
