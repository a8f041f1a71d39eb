#include "engine/control.h"

Control *control;
