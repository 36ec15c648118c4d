import type { JSX } from "preact";

interface Props {
  title: string;
  value: string;
  options: [value: string, text: string][];
  choose: (value: string) => void;
}

// A value that came with the address is shown even if it is not among the options.
export function Choice({ title, value, options, choose }: Props): JSX.Element {
  const all = options.some(([key]) => key === value) ? options : [...options, [value, value]];
  return (
    <label>
      {title}{" "}
      <select value={value} onChange={(event) => choose(event.currentTarget.value)}>
        {all.map(([key, text]) => (
          <option value={key}>{text}</option>
        ))}
      </select>
    </label>
  );
}
