import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: [".venv/", ".uv/", ".peers/"] },
  js.configs.recommended,
  {
    languageOptions: { globals: globals.browser },
    rules: { eqeqeq: ["error", "smart"], "no-var": "error", "prefer-const": "error" },
  },
];
