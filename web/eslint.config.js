import typescript from "typescript-eslint";

export default typescript.config(typescript.configs.strict, {
  rules: {
    eqeqeq: ["error", "smart"],
    "no-restricted-syntax": [
      "error",
      {
        selector: ":matches(Identifier, JSXIdentifier)[name=/innerHTML/i]",
        message: "Users' text must stay text.",
      },
    ],
  },
});
