// Usage: lookup IDX DAT. Prints, for each input line, the words that MyThes has for it, each after a tab.
#include <cstdio>
#include <iostream>
#include <mythes.hxx>
#include <string>

int main(int, char** arguments) {
    MyThes thesaurus(arguments[1], arguments[2]);
    for (std::string entry; std::getline(std::cin, entry);) {
        mentry* meanings;
        int count = thesaurus.Lookup(entry.c_str(), entry.size(), &meanings);
        for (int i = 0; i < count; i++)
            for (int j = 0; j < meanings[i].count; j++) std::cout << '\t' << meanings[i].psyns[j];
        std::cout << '\n';
        thesaurus.CleanUpAfterLookup(&meanings, count);
    }
}
