#define CHOICE 1
