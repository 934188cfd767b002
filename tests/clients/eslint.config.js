import js from "@eslint/js";
import globals from "globals";

// Paths are relative to the project's root, from which .ci/run runs this.
export default [
  js.configs.recommended,
  { languageOptions: { globals: globals.browser } },
  { files: ["tests/**", "docs/**"], languageOptions: { globals: globals.node } },
  {
    files: ["web/**"],
    rules: {
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({
          property,
          message: "Names must stay text.",
        })),
      ],
    },
  },
];
