// The rule of src/features/guide/guide_search.h, for a page that may have no server.

export function guideSearch(typed: string): (texts: (string | null)[]) => boolean {
  const words = typed.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
  const stems = words.map((word) => word.replace(/(?<=...)(ing|ed|s)$/, ""));
  const signs = stems.map((stem) => new RegExp(`(?<![a-z0-9])${[...stem].join("[^a-z0-9]*")}`));
  return (texts) => {
    const text = texts
      .join(" ")
      .replace(/(?=[A-Z][a-z])/g, " ")
      .toLowerCase();
    return signs.every((sign) => sign.test(text));
  };
}
