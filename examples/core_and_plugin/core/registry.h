#pragma once

void DefineUnit(const char* name, double metres);

// Zero for an unknown unit.
double MetresIn(const char* name);
