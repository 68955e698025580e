"""Shows the raw RGB frames on standard input in a window. Arguments: width, height."""

import sys

import pygame


def main(size: tuple[int, int]) -> None:
    pygame.display.init()
    pygame.display.set_caption("Reins")
    window = pygame.display.set_mode(size)
    frame_bytes = size[0] * size[1] * 3
    while len(frame := sys.stdin.buffer.read(frame_bytes)) == frame_bytes:
        if any(event.type == pygame.QUIT for event in pygame.event.get()):
            return
        window.blit(pygame.image.frombuffer(frame, size, "RGB"), (0, 0))
        pygame.display.flip()


main((int(sys.argv[1]), int(sys.argv[2])))
