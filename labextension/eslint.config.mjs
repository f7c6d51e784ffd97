import js from '@eslint/js';
import { defineConfig, globalIgnores } from 'eslint/config';
import typescript from 'typescript-eslint';

export default defineConfig(globalIgnores(['dist', 'lib']), {
  files: ['src/**/*.{ts,tsx}'],
  extends: [js.configs.recommended, typescript.configs.strictTypeChecked],
  languageOptions: { parserOptions: { projectService: true } },
  rules: {
    '@typescript-eslint/no-confusing-void-expression': ['error', { ignoreArrowShorthand: true }],
    '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
    '@typescript-eslint/switch-exhaustiveness-check': 'error',
    // Lumino's signals take a method and its `this` as two arguments.
    '@typescript-eslint/unbound-method': 'off',
    'no-restricted-syntax': [
      'error',
      {
        selector: '[name=/^(dangerouslySetInnerHTML|innerHTML|insertAdjacentHTML|outerHTML)$/]',
        message: "The user's source, names and values must stay text.",
      },
    ],
  },
});
