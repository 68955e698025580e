/** Receives one line for the person watching. The command prints it; a library call is silent unless given one. */
export type Reporter = (line: string) => void;
